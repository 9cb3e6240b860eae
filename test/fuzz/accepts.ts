import { ProtocolError } from '../../src/base/errors.ts'

export const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 3000)
export const SEED = Number(process.env.FUZZ_SEED ?? 1)

/** Whether the parser took the input. It may refuse only with its own error. */
export function accepts(parse, refusal = error => error instanceof ProtocolError) {
  try {
    parse()
    return true
  } catch (error) {
    if (!refusal(error)) throw error
    return false
  }
}

/** The call's result, or undefined if it was refused for a cause that it knew. */
export const answered = call =>
  call.catch(error => {
    if (!error.code || /unexpected fault|undefined|\[object /.test(error.message)) throw error
  })
