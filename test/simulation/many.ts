import { simulate } from './simulate.ts'

// One share of a long run, started by scripts/simulate.mjs.
const [first, end, stride] = process.argv.slice(2).map(Number)
for (let seed = first; seed < end; seed += stride) {
  const result = await simulate(seed).catch(error => ({ broken: [error.stack], counts: {} }))
  await new Promise(resolve => process.send({ seed, ...result }, resolve))
}
process.disconnect()
