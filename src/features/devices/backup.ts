import fs from 'node:fs/promises'
import path from 'node:path'
import { z } from 'zod'
import { toCbor, tryCbor } from '../../base/cbor.ts'
import { isoTime } from '../../base/clock.ts'
import { messageOf, RoomdError } from '../../base/errors.ts'
import { writePrivate } from '../../base/files.ts'
import { anyBytes, bytesOf, type DeviceId, hexId, type PersonId, type RoomId } from '../../base/ids.ts'
import { blobsOf } from '../../blobs/index.ts'
import type { Host } from '../../host/host.ts'
import { defineLocal } from '../../host/operation.ts'
import { localTime, oneLine, plural } from '../../host/text.ts'
import { SEED_BYTES, SigningKey } from '../../identity/crypto.ts'
import { createIdentity } from '../../identity/identity.ts'
import { encodeRun, openRun, type Run, splitRun } from '../../log/run.ts'
import { predecessorSeed } from '../mailbox/index.ts'
import { noteBackup } from '../membership/index.ts'
import { callersPath, writeWhole } from '../record/index.ts'
import { assertByPerson, assertUnattached, stageArrival } from './arrival.ts'
import { personKeyOf } from './linking.ts'
import { ticketSchema } from './passes.ts'
import { seal, unseal } from './sealed-file.ts'

const SHORTEST_PASSPHRASE = 8
/** A whole blob. What lies beside one is made again from it. */
const BLOB_NAME = /^[\w-]+$/

const listing = z.object({
  stage: z.enum(['member', 'ended']),
  ticket: ticketSchema.extend({ inherited: z.boolean().optional(), topics: z.array(z.string()).optional() }).optional(),
})

/** The first record. Each room's runs follow in the order of `rooms`, each after all that it cites, and then the files. */
const contents = z.object({
  at: z.int(),
  name: z.string(),
  person_seed: bytesOf(SEED_BYTES),
  device: hexId<DeviceId>(),
  /** It only ever opens what a mailbox holds for that device. */
  device_seed: bytesOf(SEED_BYTES).optional(),
  device_name: z.string(),
  private_room: hexId<RoomId>(),
  rooms: z.array(z.tuple([hexId<RoomId>(), listing])),
})
const part = z.union([
  z.object({ room: hexId<RoomId>(), run: anyBytes }),
  z.object({ room: hexId<RoomId>(), file: z.string().regex(BLOB_NAME), bytes: anyBytes }),
])

async function* recordsOf(host: Host, seed: Uint8Array): AsyncGenerator<Uint8Array> {
  const { identity, rooms, env } = host
  const held = rooms.all().filter(room => rooms.listing(room).stage !== 'joining')
  // One moment's view of every room, however long the copying takes.
  const views = held.map(room => ({ room, runs: room.runs() }))
  yield toCbor({
    at: Math.floor(env.clock.now()),
    name: identity.name,
    person_seed: seed,
    device: identity.device.id,
    device_seed: identity.device.seed(),
    device_name: identity.deviceName,
    private_room: host.privateRoom.id,
    rooms: held.map(room => [room.id, rooms.listing(room)]),
  })
  for (const { room, runs } of views) {
    for await (const { raw } of runs) yield toCbor({ room: room.id, run: encodeRun(raw) })
  }
  for (const { id } of held.filter(room => host.isMemberRoom(room))) {
    const { location } = blobsOf(host).folderOf(id)
    for (const file of (await fs.readdir(location).catch(() => [])).filter(name => BLOB_NAME.test(name))) {
      // One may expire while the others are copied.
      const bytes = await fs.readFile(path.join(location, file)).catch(() => undefined)
      if (bytes) yield toCbor({ room: id, file, bytes })
    }
  }
}

const fileName = z.string().min(1).max(4096)

export const backup = defineLocal({
  name: 'backup',
  description: 'Writes your key, your private memory and all of your rooms with their files to one encrypted file.',
  effect: 'write',
  input: z.object({
    path: fileName,
    passphrase: z.string().min(SHORTEST_PASSPHRASE, `must have at least ${SHORTEST_PASSPHRASE} characters`).max(1024),
    force: z.boolean().optional(),
  }),
  output: z.object({ path: z.string(), bytes: z.number(), rooms: z.number() }),
  async run(call, { path: given, passphrase, force }) {
    assertByPerson(call)
    const file = callersPath(call, given)
    const bytes = await writeWhole(file, seal(recordsOf(call.host, personKeyOf(call.host).seed()), passphrase), force)
    await noteBackup(call.host)
    return { path: file, bytes, rooms: call.host.memberRooms().length }
  },
  show: ({ path, rooms }) =>
    `Saved your key, your private memory and ${plural(rooms, 'room')} to ${path}.\nKeep it on another machine. Without the passphrase, nobody can open it.`,
})

function parsed<Shape>(schema: z.ZodType<Shape>, record: Uint8Array | undefined): Shape {
  const { data } = schema.safeParse(record && tryCbor(record))
  if (data) return data
  throw new RoomdError('invalid_input', 'The backup holds something that this roomd cannot read. Upgrade roomd.')
}

async function unpack(host: Host, records: AsyncGenerator<Uint8Array>): Promise<z.infer<typeof contents>> {
  const saved = parsed(contents, (await records.next()).value)
  const advance = async (): Promise<z.infer<typeof part> | undefined> => {
    const { done, value } = await records.next()
    return done ? undefined : parsed(part, value)
  }
  let next = await advance()
  async function* runsFor(id: RoomId): AsyncGenerator<Run> {
    for (; next?.room === id && 'run' in next; next = await advance()) yield openRun(splitRun(next.run))
  }
  for (const [id] of saved.rooms) {
    await host.rooms.import(id, runsFor(id))
    // A room that is held already takes nothing.
    while (next?.room === id && 'run' in next) next = await advance()
  }
  for (; next; next = await advance()) {
    if ('file' in next) writePrivate(path.join(blobsOf(host).folderOf(next.room).location, next.file), next.bytes)
  }
  return saved
}

export const restore = defineLocal({
  name: 'restore',
  description:
    'Makes this machine a new device of the person in a backup, holding their key. Then the daemon must restart.',
  effect: 'write',
  input: z.object({ path: fileName, passphrase: z.string().max(1024) }),
  output: z.object({
    name: z.string(),
    made_at: z.string(),
    rooms: z.number(),
    device_id: z.string(),
    old_device: z.object({ device_id: z.string(), name: z.string() }),
  }),
  async run(call, { path: given, passphrase }) {
    const { host } = call
    assertByPerson(call)
    assertUnattached(host)
    const file = callersPath(call, given)
    const unreadable = (why: string): RoomdError =>
      new RoomdError('not_found', `Cannot read ${file}: ${why}. Give the file that "roomd backup" wrote.`)
    const stat = await fs.stat(file).catch(error => Promise.reject(unreadable(messageOf(error))))
    if (!stat.isFile()) throw unreadable('it is not a file')
    const handle = await fs.open(file).catch(error => Promise.reject(unreadable(messageOf(error))))
    try {
      const records = await unseal(handle, passphrase)
      // All of it is checked before any of it is stored.
      for await (const _ of records());
      const saved = await unpack(host, records())
      // Under the old device key, two machines could each grant the same lock.
      const names = { name: saved.name, deviceName: host.identity.deviceName }
      const identity = createIdentity(names, host.env.random, new SigningKey<PersonId>(saved.person_seed))
      await noteBackup(host, identity.person)
      await predecessorSeed(host).set('', saved.device_seed)
      await stageArrival(host, identity, { privateRoom: saved.private_room, rooms: saved.rooms })
      return {
        name: saved.name,
        made_at: isoTime(saved.at),
        rooms: saved.rooms.filter(([id, { stage }]) => stage === 'member' && id !== saved.private_room).length,
        device_id: identity.device.id,
        old_device: { device_id: saved.device, name: saved.device_name },
      }
    } finally {
      await handle.close()
    }
  },
  show: ({ name, made_at, rooms }) =>
    `Restored ${oneLine(name)} and ${plural(rooms, 'room')} as of ${localTime(made_at)}, under a new device key. What is newer arrives from the other members and the rooms' mailboxes. Make a new backup now: this one cannot read what only this machine pushes.`,
})
