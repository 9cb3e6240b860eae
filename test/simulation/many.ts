import sodium from 'sodium-native'
import { EXCEPTIONS } from './run.ts'
import { simulate, traitsOf } from './simulate.ts'

// Every device checks the same signatures. The library's answer for the same bytes is asked for once in a schedule.
const verdicts = new Map()
const verify = sodium.crypto_sign_verify_detached
sodium.crypto_sign_verify_detached = (signature, message, signer) => {
  const asked = `${signature.length} ${signer.length} ${Buffer.concat([signature, signer, message]).toString('latin1')}`
  if (!verdicts.has(asked)) verdicts.set(asked, verify(signature, message, signer))
  return verdicts.get(asked)
}

// One job of a long run. scripts/simulate.mjs sends it a seed whenever it has answered.
const added = process.argv.slice(2)
process.on('message', async seed => {
  verdicts.clear()
  const traits = traitsOf(seed, added)
  const result = await simulate(seed, { traits }).catch(error => ({ broken: [error.stack] }))
  process.send({ traits, ...result })
})
traitsOf(0, added)
process.send(EXCEPTIONS)
