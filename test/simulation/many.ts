import { EXCEPTIONS } from './run.ts'
import { simulate, traitsOf } from './simulate.ts'

// One job of a long run. scripts/simulate.mjs sends it a seed whenever it has answered.
const added = process.argv.slice(2)
process.on('message', async seed => {
  const traits = traitsOf(seed, added)
  const result = await simulate(seed, { traits }).catch(error => ({ broken: [error.stack] }))
  process.send({ traits, ...result })
})
traitsOf(0, added)
process.send(EXCEPTIONS)
