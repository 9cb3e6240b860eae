import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'

test('the demo, which checks each of its steps, plays to its end', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['scripts/demo.mjs'])
  expect(stdout).toMatch(/lock_busy[\s\S]*changed[\s\S]*readable form/)
})
