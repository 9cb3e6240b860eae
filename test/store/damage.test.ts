import fs from 'node:fs'
import path from 'node:path'
import { createDecoder, readVarUint } from 'lib0/decoding'
import { expect, test } from 'vitest'
import { openStore, storePath } from '../../src/store/open.ts'
import { salvage } from '../../src/store/salvage.ts'
import { put } from '../../src/store/store.ts'
import { scratch } from '../support/processes.ts'
import { seeded } from '../support/seeded.ts'

const RECORDS = 6000
const DAMAGED = { code: 'storage_failed', message: expect.stringContaining('roomd repair') }

/** Its records are mostly key, so that damage falls on keys and their order. */
async function filled(where) {
  const [home, random] = [scratch(), seeded(1)]
  const records = Array.from({ length: RECORDS }, () => [random.bytes(24).toString('hex'), random.bytes(4)])
  const store = await openStore(home)
  // Some writes are small, and some span the journal's blocks.
  for (let at = 0, size = 600; at < RECORDS; at += size, size = at % 1000 ? 20 : 600)
    await store.write(records.slice(at, at + size).map(([key, value]) => put(key, value)))
  await store.close()
  if (where === '.ldb') await (await openStore(home)).close()
  const name = fs.readdirSync(storePath(home)).find(name => name.endsWith(where))
  const copy = change => {
    const other = scratch()
    fs.cpSync(home, other, { recursive: true })
    const file = path.join(storePath(other), name)
    fs.writeFileSync(file, change(fs.readFileSync(file)))
    return { home: other, file }
  }
  return { records: new Map(records), copy }
}

async function salvaged(home, records) {
  const old = await salvage(storePath(home), path.join(home, 'salvage'))
  expect(old.keys.filter(key => !records.get(key)?.equals(old.get(key)))).toEqual([])
  await old.close()
  return old.keys.length
}

async function count(home) {
  const store = await openStore(home)
  return (await store.scan('').finally(() => store.close())).length
}

test.each(['.ldb', '.log'])(
  'DURABLE: changed bytes in a %s file are reported, and cost only their part',
  async where => {
    const { records, copy } = await filled(where)
    for (let seed = 0; seed < 25; seed++) {
      const random = seeded(seed)
      const { home, file } = copy(bytes => {
        for (let hit = 0; hit < 4; hit++)
          random.bytes(8).copy(bytes, random.bytes(4).readUInt32BE() % (bytes.length - 4000))
        return bytes
      })
      const before = fs.readFileSync(file)
      expect(await salvaged(home, records), `seed ${seed}`).toBeGreaterThanOrEqual(RECORDS - 4 * 620)
      await expect(count(home), `seed ${seed}`).rejects.toMatchObject(DAMAGED)
      expect(fs.readFileSync(file).equals(before)).toBe(true)
    }
  },
)

test('DURABLE: a changed Bloom filter, which would hide records, is reported and costs none', async () => {
  const { records, copy } = await filled('.ldb')
  const { home } = copy(bytes => {
    const filterEnd = readVarUint(createDecoder(bytes.subarray(-48)))
    return bytes.fill(0, filterEnd - 3000, filterEnd - 2500)
  })
  await expect(count(home)).rejects.toMatchObject(DAMAGED)
  expect(await salvaged(home, records)).toBe(RECORDS)
})

test('a file that only looks like a table, as macOS leaves on some disks, is no damage', async () => {
  const { home, file } = (await filled('.ldb')).copy(bytes => bytes)
  fs.writeFileSync(path.join(storePath(home), `._${path.basename(file)}`), Buffer.alloc(4096))
  expect(await count(home)).toBe(RECORDS)
})

test('a store that is in use is reported as that, damaged or not, so that no repair replaces it', async () => {
  const { home, file } = (await filled('.ldb')).copy(bytes => bytes)
  const held = await openStore(home)
  fs.writeFileSync(file, 'xxxx', { flag: 'r+' })
  await expect(count(home)).rejects.toMatchObject({ details: { home_in_use: true } })
  await held.close()
  await expect(count(home)).rejects.toMatchObject(DAMAGED)
})

const LOSSES = {
  'its index': bytes => bytes.fill(255, bytes.length - 90, bytes.length - 80),
  'its footer': bytes => bytes.fill(255, bytes.length - 48, bytes.length - 8),
  'its end': bytes => bytes.subarray(0, 50_000),
  everything: bytes => bytes.subarray(0, 0),
}

test.each(Object.entries(LOSSES))('DURABLE: a table that has lost %s is reported', async (_, change) => {
  const { records, copy } = await filled('.ldb')
  const { home } = copy(change)
  await expect(count(home)).rejects.toMatchObject(DAMAGED)
  expect(await salvaged(home, records)).toBe(0)
})

test('DURABLE: what a crash leaves half written is no damage', async () => {
  const journal = await filled('.log')
  const torn = [bytes => bytes.subarray(0, -100), bytes => bytes.fill(0, bytes.length - 100)]
  for (const change of torn) expect(await count(journal.copy(change).home)).toBe(RECORDS - 20)

  const { home, file } = (await filled('.ldb')).copy(bytes => bytes)
  for (let number = 6; number < 12; number++)
    fs.writeFileSync(
      path.join(storePath(home), `${number}.ldb`.padStart(10, '0')),
      fs.readFileSync(file).subarray(0, 999),
    )
  expect(await count(home)).toBe(RECORDS)
})
