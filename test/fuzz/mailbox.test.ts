import { expect, test } from 'vitest'
import { fromCbor, toCbor } from '../../src/base/cbor.ts'
import { MINUTE } from '../../src/base/clock.ts'
import { fromHex } from '../../src/base/ids.ts'
import { mailboxOf } from '../../src/features/mailbox/index.ts'
import { encrypt } from '../../src/identity/boxes.ts'
import { hash } from '../../src/identity/crypto.ts'
import { apart, command, sync, valueAt } from '../support/mailbox.ts'
import { digests, write } from '../support/world.ts'
import { ROUNDS, SEED } from './accepts.ts'
import { mangleBytes, mangleValue } from './mangle.ts'

const WRITES = ROUNDS / 150
const HEADS_A_WRITE = 16

const mangleCbor = (random, bytes) =>
  random.below(3) ? toCbor(mangleValue(random, fromCbor(bytes))) : mangleBytes(random, bytes)

/** What a member's modified daemon could put on the remote. It signs and encrypts whatever it is given. */
function spoiler({ world: { random }, remote, room_id }, member) {
  const { carrier, protocol } = mailboxOf(member.host, member.room(room_id))
  const { ref, lockRef, own } = protocol.writer
  const { index, key } = own
  const { tail } = index
  const [, outside] = fromCbor(own.envelope.bytes)

  function put(body, { to = ref, shown = outside } = {}) {
    const signed = Buffer.concat([fromHex(room_id), hash(shown), hash(body)])
    const box = encrypt(toCbor([member.identity.device.sign('mailbox', signed), body]), key, random.bytes)
    const { segments, files } = mayDecode(body)
    const listed = [segments, [files].flat().map(file => file?.parts)].flat(2)
    remote.refs.set(to, { head: toCbor([1, shown, box]), parts: listed.flatMap(part => part?.id ?? []) })
    return to
  }
  function asSegment(runs) {
    const key = random.bytes(32)
    const part = encrypt(runs, key, random.bytes)
    remote.objects.set(carrier.idOf(part), part)
    return { id: carrier.idOf(part), key, bytes: part.length, spans: tail.spans, erased: 0 }
  }
  /** One run is damaged, in a list that is still well formed. */
  function spoiltRuns() {
    const runs = fromCbor(tail.runs)
    const span = random.pick(runs)
    const at = random.below(span.length)
    span[at] = mangleBytes(random, span[at])
    return random.below(2) ? toCbor(runs) : mangleCbor(random, tail.runs)
  }
  const withSegment = segment => toCbor({ ...index, tail: undefined, segments: [...index.segments, segment] })
  const offer = { term: 'ab'.repeat(32), runs: fromCbor(tail.runs).flat().slice(-2) }
  return {
    envelope() {
      remote.refs.set(ref, { ...remote.refs.get(ref), head: mangleCbor(random, own.envelope.bytes) })
      return ref
    },
    seals: () => put(toCbor(index), { shown: mangleCbor(random, outside) }),
    index: () => put(mangleCbor(random, toCbor(index))),
    turns: () => put(toCbor({ ...index, ...mangleValue(random, { at: index.at, turn: index.turn }) })),
    spans: () => put(toCbor({ ...index, tail: { ...tail, spans: mangleValue(random, tail.spans) } })),
    tail: () => put(toCbor({ ...index, tail: { ...tail, runs: spoiltRuns() } })),
    segment: () => put(withSegment(asSegment(spoiltRuns()))),
    listing: () => put(withSegment(mangleValue(random, asSegment(tail.runs)))),
    offer: () =>
      put(toCbor({ ...index, offer: { ...offer, runs: offer.runs.map(run => mangleBytes(random, run)) } }), {
        to: lockRef,
      }),
  }
}

function mayDecode(bytes) {
  try {
    return fromCbor(bytes) ?? {}
  } catch {
    return {}
  }
}

test("DURABLE: a member's mangled heads and segments stop nobody else, and the room still converges", async () => {
  const team = await apart(['ana', 'bo', 'cy'], { seed: SEED })
  const { world, remote, members, room_id, refOf } = team
  const [ana, bo, cy] = members
  const { survey, intake } = mailboxOf(ana.host, ana.room(room_id)).protocol
  const seen = { opened: 0, skipped: 0, damaged: 0 }
  for (let round = 0; round < WRITES; round++) {
    await write(bo, `his ${round}`, round)
    // Ana must first meet this write in a mangled head.
    remote.fault = device => device !== bo && 'unreachable'
    await sync(bo)
    const spoil = spoiler(team, bo)
    remote.fault = device => device === bo && 'unreachable'
    const done = []
    for (let count = 0; count < HEADS_A_WRITE; count++) {
      done.push(world.random.pick(Object.keys(spoil)))
      const ref = spoil[done.at(-1)]()
      expect((await command(ana, 'sync')).failures, `${done}`).toEqual([])
      seen[survey.slots.get(ref).head ? 'opened' : 'skipped']++
      seen.damaged += intake.damaged.size
      expect([round, undefined]).toContain(await valueAt(ana, `his ${round}`))
    }
    await write(ana, 'hers', round)
    await sync(ana, cy)
    expect(await valueAt(cy, 'hers'), `${done}`).toBe(round)
    remote.fault = () => undefined
    // Every other time his own daemon has to make sense of what is on his ref.
    if (round % 2) remote.refs.delete(refOf(bo))
  }
  await sync(...members, ...members)
  for (let round = 0; round < WRITES; round++) expect(await valueAt(cy, `his ${round}`)).toBe(round)
  expect(digests(room_id, members).size).toBe(1)
  await world.advance(10 * MINUTE)
  remote.calls.length = 0
  await world.advance(5 * MINUTE)
  expect([remote.pushes, world.errors]).toEqual([[], []])
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(WRITES / 4)
})
