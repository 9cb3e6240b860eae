import { expect, test } from 'vitest'
import { runSchedule, runSchedules, seedsFrom, UNFENCED } from './schedule.ts'

/** Seeds that once broke the promise. */
const PINNED = [951]

test('FINAL: no committed number is lost and no two agents hold overlapping locks, under faults', async () => {
  await runSchedules([...seedsFrom(0, 25), ...PINNED])
})

test('without fencing, the same schedules lose a committed number', async () => {
  const all = async () => {
    for (const seed of seedsFrom(0, 200)) await runSchedule(seed, UNFENCED)
  }
  await expect(all()).rejects.toThrow(/committed numbers missing/)
})
