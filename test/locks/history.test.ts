import { expect, test } from 'vitest'
import { runSchedule, runSchedules, seedsFrom, UNFENCED } from './schedule.ts'

/** Seeds that once broke the promise. */
const PINNED = [951]

test('FINAL: no committed number is lost and no two agents hold overlapping locks, under faults', async () => {
  await runSchedules([...seedsFrom(0, 21), ...PINNED])
})

test('without fencing, the same schedules lose a committed number', async () => {
  const all = async () => {
    for (const seed of seedsFrom(0, 200)) await runSchedule(seed, { features: UNFENCED })
  }
  await expect(all()).rejects.toThrow(/committed numbers missing/)
})

test('FINAL: the same holds with a faulty mailbox as steward', async () => {
  await runSchedules(seedsFrom(0, 4), 'mailbox')
})

test('with a remote that skips the comparison of a swap, the schedules find two holders', async () => {
  const twoHolders = /committed numbers missing|overlapping locks|over a lock that had not ended/
  // Such a remote can also break a lesser promise, which does not count here.
  let found = ''
  for (let seed = 0; seed < 20 && !twoHolders.test(found); seed++)
    found = await runSchedule(seed, { steward: 'mailbox', compares: ref => !ref.endsWith('/lock') }).then(
      () => '',
      ({ message }) => message,
    )
  expect(found).toMatch(twoHolders)
})
