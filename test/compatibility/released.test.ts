import { expect, test } from 'vitest'
import { formatLink, parseLink } from '../../src/authority/link-text.ts'
import { toCbor } from '../../src/base/cbor.ts'
import { fromHex, toHex } from '../../src/base/ids.ts'
import { loadIdentity } from '../../src/identity/identity-file.ts'
import { decodeFrame, encodeFrame } from '../../src/sync/frames.ts'
import { forge, push } from '../support/forge.ts'
import { daemonHere } from '../support/processes.ts'
import { read, World, write } from '../support/world.ts'
import { copyOfHome, fixture, lasting, linesOf, placeOf, READS, turnClockBack } from './sample.ts'
import { asReleased, promisedSurface, wireFormats } from './surface.ts'

const lines = name => linesOf(1, name)

test('no released wire format has changed, but for new optional fields', () => {
  // A released daemon stores a claim on a task, passes it on and files nothing for it, as it does a task's own entries.
  const withoutTasks = line => line.replace('^(memory|note|file|task):', '^(memory|note|file):')
  const now = new Set(wireFormats().map(line => asReleased(withoutTasks(line), lines('wire.txt'))))
  expect(lines('wire.txt').filter(line => !now.has(line))).toEqual([])
})

test('every released tool, argument, result field, command, flag, setting and export is still there', () => {
  const now = new Set(promisedSurface())
  // A room that had to be named may now be left out.
  const withoutRoom = line =>
    line.replace(/(?<= needs .*)(,room_id|(?<= )room_id,)/, '').replace(/ needs room_id$/, ' needs nothing')
  // The changelog has the upgrade step for each of these.
  const changed = /^dashboard_(dismiss (needs|takes \.)|activity (takes \.(after|before) |gives \.items\[\]\.excerpt ))/
  const kept = lines('surface.txt').filter(line => !changed.test(line))
  expect(kept.filter(line => !now.has(line) && !now.has(withoutRoom(line)))).toEqual([])
})

test('a released home folder opens whole, rebuilds to the same, and takes writes', async () => {
  const { madeAt, ids, results } = JSON.parse(fixture(1, 'home.txt'))
  turnClockBack(madeAt)
  const daemon = await daemonHere({ home: copyOfHome(1) })
  const pi = daemon.agent('pi')
  for (const _ of ['as stored', 'rebuilt']) {
    for (const [index, [tool, args]] of READS(ids).entries())
      expect(lasting(await pi.call(tool, args)), tool).toMatchObject(results[index])
    await daemon.agent().call('verify', { room_id: ids.room_id })
  }
  expect(await write(pi, 'retries', 'four')).toMatchObject({ room_id: ids.room_id, version: 3 })
})

test('a released link and a released peer admit this version, which says what that one did', async () => {
  const link = fixture(1, 'link.txt')
  const transcript = lines('transcript.txt').map(line => line.split(' '))
  expect(formatLink(parseLink(link))).toBe(link)
  for (const [, hex] of transcript) expect(toHex(encodeFrame(decodeFrame(fromHex(hex))))).toBe(hex)

  const world = new World(2)
  const guest = await world.device('guest', { identity: loadIdentity(placeOf(1, 'guest')) })
  const said = []
  guest.host.network.connect = (room, { device: peer }) =>
    new Promise(close => {
      const wire = {
        peer,
        path: { kind: 'direct', address: 'transcript' },
        send: bytes => said.push(toHex(bytes)),
        close,
      }
      const endpoint = guest.host.sync.attach(wire, room)
      for (const [index, [from, hex]] of transcript.entries())
        if (from === 'owner') world.after(10 * index, () => endpoint.receive(fromHex(hex)))
    })
  expect((await guest.call('room_join', { room: link })).status).toBe('joined')
  await world.advance(2000)
  expect((await read(guest, 'retries')).value).toBe('three')
  expect(said.slice(0, 3)).toEqual(
    transcript
      .filter(([from]) => from === 'guest')
      .slice(0, 3)
      .map(([, hex]) => hex),
  )
})

test('a peer from a newer format is named as such, and nothing of its is stored', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  const [a, b] = members
  const reasons = []
  a.host.sync.ended.on((_session, reason) => reasons.push(reason))
  const { size } = a.room(room_id).ledger.logs
  await push(b, room_id, {
    signature: new Uint8Array(64),
    entries: [{ header: toCbor([2, 'anything']), sealedBody: null }],
  })
  expect(reasons).toEqual([expect.stringContaining('newer format: upgrade roomd')])
  expect(a.room(room_id).ledger.logs.size).toBe(size)
})

test('an authority entry that this version cannot read stops it serving the room, and says why', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'b', 'c'])
  const [owner, b] = members
  await push(
    owner,
    room_id,
    forge(owner, room_id, { kind: 'auth.future', body: {} }, { key: owner.identity.personKey }),
  )
  await expect(write(b, 'k', 'v')).rejects.toThrow(/Upgrade roomd/)
  expect(b.host.sync.peers(b.room(room_id))).toEqual([])
})
