import { expect, test } from 'vitest'
import { simulate } from './simulate.ts'

const FIRST = Number(process.env.FIRST_SEED ?? 1)
const SCHEDULES = Number(process.env.SCHEDULES ?? 10_000)

test(`${SCHEDULES} schedules keep every promise`, async () => {
  const [failed, totals] = [[], {}]
  for (let seed = FIRST; seed < FIRST + SCHEDULES; seed++) {
    const { broken, counts = {} } = await simulate(seed).catch(error => ({ broken: [error.stack] }))
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count
    if (broken.length > 0) console.log(`seed ${seed}: ${broken.slice(0, 3).join('; ')}`)
    if (broken.length > 0) failed.push(seed)
    if ((seed - FIRST + 1) % 500 === 0) console.log(`${seed - FIRST + 1} run, ${failed.length} failed`)
  }
  console.log(JSON.stringify(totals))
  expect(failed).toEqual([])
})
