import fs from 'node:fs'
import { expect, test } from 'vitest'
import { buildManifest } from '../../src/daemon/describe.ts'

// Any other call makes every view read again, and so would repeat itself for ever.
test('what the page keeps current is only ever a read', () => {
  const folder = 'src/dashboard/page'
  const files = fs.readdirSync(folder, { recursive: true }).filter(name => /\.tsx?$/.test(name))
  const source = files.map(name => fs.readFileSync(`${folder}/${name}`, 'utf8')).join('')
  const queried = new Set(Array.from(source.matchAll(/useQuery\(\s*'(\w+)'/g), ([, name]) => name))
  const operations = buildManifest().operations.filter(({ name }) => queried.has(name))
  expect(operations.length).toBeGreaterThan(10)
  expect(operations.filter(({ effect }) => effect !== 'read').map(({ name }) => name)).toEqual([])
})
