import { expect, test } from 'vitest'
import { personOf, samePerson } from './record.ts'
import { simulate } from './simulate.ts'
import { admit, write } from './work.ts'

// Each has a count that shows that its traits were set up, or reached.
test.each([
  [['tasks', 'subtree', 'closing'], { task_write: 1, accept_topic: 1, close: 1 }],
  [['admins', 'devices', 'succession'], { set_role: 2, linked: 1, room_succeed: 1 }],
  [['mailbox', 'apart', 'admins'], { 'mailbox alone': 1, sync: 3 }],
])('a schedule with %j keeps every promise', async (traits, least) => {
  const { broken, counts } = await simulate(1, { traits })
  expect(broken).toEqual([])
  for (const [what, count] of Object.entries(least)) expect(counts[what] ?? 0, what).toBeGreaterThanOrEqual(count)
})

test('a seed gives the same run each time', async () => {
  const traits = ['forcing']
  const first = await simulate(9, { traits })
  expect(first.broken).toEqual([])
  expect(await simulate(9, { traits })).toEqual(first)
})

// A seed's schedule changes with the code, so a case that must stay covered is written out.
test('two joiners whom only removed members heard of are told, become requests, and keep their writes', async () => {
  async function play(run) {
    const { world, owner, witness, guests } = run
    const { link } = await run.manage(owner, 'create_link')
    await world.advance(1000)
    const stays = device => device === owner || device === witness
    world.canReach = (a, b) => stays(a) === stays(b)
    world.dropBrokenLinks()
    for (const _ of [1, 2]) await write(run, (await admit(run, link)).device)
    for (const guest of guests)
      await run.cut(owner, 'remove_member', { member_id: personOf(guest) }, { covers: samePerson(guest) })
    await world.advance(1000)
    // Otherwise the removed members would pass the news on.
    const isLate = ({ name }) => name.startsWith('late')
    world.canReach = (...pair) => !(pair.some(isLate) && pair.some(device => guests.includes(device)))
    world.dropBrokenLinks()
  }
  const { broken, exceptions, counts } = await simulate(1, { traits: [], play })
  expect({ broken, exceptions, counts }).toMatchObject({
    broken: [],
    exceptions: [],
    counts: { stranded: 2, voided: 2 },
  })
})
