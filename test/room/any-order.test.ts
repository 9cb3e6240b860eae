import fc from 'fast-check'
import { expect, test } from 'vitest'
import { LogReader } from '../../src/room/reader.ts'
import { runOf } from '../../src/room/stored-run.ts'
import { digests, TOPIC, World } from '../support/world.ts'

const step = fc.record({
  who: fc.nat(3),
  what: fc.constantFrom('write', 'write', 'write', 'retract', 'say', 'split', 'heal'),
  key: fc.constantFrom('x', 'y', 'z'),
})

async function play(world, room_id, members, { who, what, key }, number) {
  const member = members[who]
  if (what === 'split') world.partition([member])
  else if (what === 'heal') {
    world.heal()
    await world.advance(5000)
  } else if (what === 'say') await member.call('send_text', { room_id, text: `message ${number}` })
  else {
    const change = what === 'write' ? { value: number } : { retract: true }
    await member
      .call('memory_write', { entity_path: TOPIC, key, ...change })
      .catch(error => expect(error.code).toBe('not_found'))
  }
}

async function runsOf({ ledger: { logs } }) {
  const [reader, done, runs] = [new LogReader(logs), new Map(), []]
  for (
    let run = await reader.next(done, logs.strands.everything());
    run;
    run = await reader.next(done, logs.strands.everything())
  ) {
    done.set(run.strand, run.to)
    runs.push(runOf(run))
  }
  return runs
}

test('CONVERGENT: any order of delivery, with repeats, and a rebuild from the logs give the same state', async () => {
  let branched = 0
  const property = fc.asyncProperty(fc.nat(), fc.array(step, { minLength: 15, maxLength: 40 }), async (seed, steps) => {
    const world = new World(seed)
    const { room_id, members } = await world.team(['a', 'b', 'c'])
    // A copied home folder, so that one log branches.
    const copy = await world.device('copy', await members[2].copyHome())
    members.push(Object.assign(copy, { call: copy.agent('c').call }))
    for (const [number, one] of steps.entries()) await play(world, room_id, members, one, number)
    await copy.stop()
    const runs = await runsOf(members[0].room(room_id))
    for (const member of members.slice(1)) runs.push(...(await runsOf(member.room(room_id))))

    const source = { reject: error => expect.unreachable(error.message) }
    const readers = [await world.device('first'), await world.device('second')]
    for (const reader of readers) {
      const room = await reader.host.rooms.list(room_id, { stage: 'ended' })
      for (const run of world.random.shuffle(runs)) await room.receive(run, source)
      expect(room.ledger.logs.size).toBe(new Set(runs.flatMap(({ entries }) => entries.map(({ id }) => id))).size)
    }
    const [digest, ...others] = digests(room_id, readers)
    expect(others).toEqual([])
    await readers[0].room(room_id).rebuild()
    await readers[1].stop()
    await readers[1].start()
    expect([...digests(room_id, readers)]).toEqual([digest])
    branched += Number(readers[0].room(room_id).ledger.logs.strands.hasBranched(copy.identity.device.id))
    expect(world.errors).toEqual([])
  })
  await fc.assert(property, { seed: 1, numRuns: 15 })
  expect(branched).toBeGreaterThan(5)
})

test('the digest differs when what a room shows does', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  expect(digests(room_id, members).size).toBe(1)
  world.partition([members[0]])
  await members[0].call('memory_write', { entity_path: TOPIC, key: 'k', value: 1 })
  expect(digests(room_id, members).size).toBe(2)
})
