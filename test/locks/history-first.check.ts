import { test } from 'vitest'
import { batchesOf, runSchedules, seedsFrom, stewardOf } from './schedule.ts'

test.each(batchesOf(0))(
  'FINAL: 25 schedules from seed %i lose no committed number and overlap no locks',
  async first => {
    await runSchedules(seedsFrom(first, 25), stewardOf(first))
  },
)
