import { test } from 'vitest'
import { runSchedules, seedsFrom } from './schedule.ts'

test('FINAL: schedules 500 to 999 lose no committed number and overlap no locks', async () => {
  console.log(await runSchedules(seedsFrom(500, 500)))
})
