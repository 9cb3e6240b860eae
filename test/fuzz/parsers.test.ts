import { once } from 'node:events'
import net from 'node:net'
import { expect, test } from 'vitest'
import { formatLink, parseLink } from '../../src/authority/link-text.ts'
import { fromCbor, toCbor } from '../../src/base/cbor.ts'
import { ProtocolError } from '../../src/base/errors.ts'
import { readCard } from '../../src/local/home.ts'
import { MAX_REQUEST_CHARS } from '../../src/local/protocol.ts'
import { parseEntry } from '../../src/log/entry.ts'
import { encodeRun, openRun, splitRun } from '../../src/log/run.ts'
import { decodeFrame, encodeFrame, MAX_FRAME_BYTES } from '../../src/sync/frames.ts'
import { forge } from '../support/forge.ts'
import { daemonHere } from '../support/processes.ts'
import { seeded } from '../support/seeded.ts'
import { digests, read, World, write } from '../support/world.ts'
import { accepts, ROUNDS, SEED } from './accepts.ts'
import { mangleBytes, mangleValue } from './mangle.ts'

test('AUTHORISED: no change to a signed run passes as other entries', async () => {
  const world = new World(SEED)
  const { room_id, members } = await world.team(['a'])
  const run = forge(
    members[0],
    room_id,
    [1, 2, 3].map(body => ({ kind: 'x', body })),
  )
  const signed = run.entries.map(({ id }) => id)
  let refused = 0
  for (let round = 0; round < ROUNDS; round++) {
    const bytes = mangleBytes(world.random, encodeRun(run))
    if (
      !accepts(() =>
        expect(signed).toEqual(expect.arrayContaining(openRun(splitRun(bytes)).entries.map(({ id }) => id))),
      )
    )
      refused++
    const [{ header, sealedBody }] = run.entries
    accepts(() => parseEntry(toCbor(mangleValue(world.random, fromCbor(header))), sealedBody))
  }
  expect(refused).toBeGreaterThan(ROUNDS * 0.9)
})

test('mangled frames from a member end its session at worst, and the room still converges', async () => {
  const world = new World(SEED)
  const frames = []
  world.onFrame = (_from, _to, bytes) => frames.push(bytes)
  const { room_id, members } = await world.team(['a', 'b', 'c'])
  world.onFrame = undefined
  const [a, b] = members
  const reasons = new Set()
  a.host.sync.ended.on((_session, reason) => reasons.add(reason))
  let sent = 0
  for (let round = 0; round < ROUNDS; round++) {
    const sample = world.random.pick(frames)
    const structured = sample[0] === 0 && round % 2 === 0
    const bytes = structured
      ? Buffer.concat([Buffer.of(0), toCbor(mangleValue(world.random, fromCbor(sample.subarray(1))))])
      : mangleBytes(world.random, sample)
    if (!accepts(() => decodeFrame(bytes)) || sent >= ROUNDS / 15) continue
    sent++
    while (!b.host.sync.session(b.room(room_id), a.identity.device.id)) await world.advance(1000)
    b.host.sync.session(b.room(room_id), a.identity.device.id).wire.send(bytes)
    await world.advance(5)
  }
  world.partition([b])
  world.heal()
  await write(b, 'k', 'v')
  await world.settle()
  expect((await read(a, 'k')).value).toBe('v')
  expect(digests(room_id, members).size).toBe(1)
  expect([...reasons].filter(reason => /undefined|null|not a function|not iterable/.test(reason))).toEqual([])
  expect(reasons.size).toBeGreaterThan(2)
})

test('a frame past the limit, nested without end, or claiming a huge size is refused', () => {
  const control = (...parts) => Buffer.concat([Buffer.of(0), ...parts])
  const hostile = [
    Buffer.alloc(MAX_FRAME_BYTES + 1),
    control(Buffer.alloc(1_000_000, 0x81)),
    control(Buffer.from('9affffffff', 'hex')),
    control(Buffer.from('5b0000ffffffffffff', 'hex')),
    encodeFrame({ t: 'mute', logs: Array(5000).fill('a'.repeat(64)) }),
  ]
  for (const bytes of hostile) expect(() => decodeFrame(bytes)).toThrow(ProtocolError)
})

test('a mangled link is the same link or is refused', () => {
  const random = seeded(SEED)
  const contacts = [{ device: 'c3'.repeat(32), addresses: ['/ip4/192.0.2.1/tcp/4001'] }]
  const link = formatLink({
    room: 'a1'.repeat(32),
    secret: random.bytes(32),
    link: 'b2'.repeat(32),
    expires: null,
    contacts,
    relays: [],
  })
  for (let round = 0; round < ROUNDS; round++) {
    const text = mangleBytes(random, Buffer.from(link)).toString()
    accepts(
      () => expect(formatLink(parseLink(text))).toBe(link),
      ({ code }) => code === 'link_invalid',
    )
  }
  expect(() => parseLink('roomd:'.repeat(1_000_000))).toThrow(expect.objectContaining({ code: 'too_large' }))
})

test('junk on the local socket ends that connection and nothing else', async () => {
  const daemon = await daemonHere()
  const { socket: path, token } = readCard(daemon.home)
  const random = seeded(SEED)
  const hello = { t: 'hello', id: 0, token, via: 'mcp', agent: 'fuzz' }
  const call = { t: 'call', id: 1, name: 'memory_read', args: { entity_path: 'p', key: 'k' } }
  const exchange = async (...lines) => {
    const socket = net.connect(path).on('error', () => {})
    let received = ''
    socket.on('data', chunk => (received += chunk)).end(Buffer.concat(lines.map(line => Buffer.from(line))))
    await new Promise(resolve => socket.once('close', resolve))
    return received
  }
  const line = value => `${JSON.stringify(value)}\n`
  for (let round = 0; round < ROUNDS / 15; round++) {
    await exchange(line(hello), mangleBytes(random, Buffer.from(line(call))), line(mangleValue(random, call)))
    await exchange(line(mangleValue(random, hello)), line(call))
  }
  expect(await exchange(line({ ...hello, token: 'wrong' }), line(call))).toBe('')
  const endless = net.connect(path).on('error', () => {})
  endless.write('x'.repeat(MAX_REQUEST_CHARS + 1))
  await once(endless, 'close').catch(() => {})
  expect(await exchange(line(hello))).toContain('"agent":"fuzz"')
})
