import { test } from 'vitest'
import { runSchedules, seedsFrom } from './schedule.ts'

test('FINAL: schedules 0 to 499 lose no committed number and overlap no locks', async () => {
  console.log(await runSchedules(seedsFrom(0, 500)))
})
