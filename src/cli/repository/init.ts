import { RoomdError, wantsConfirming } from '../../base/errors.ts'
import type { Context, Outcome } from '../context.ts'
import { checkoutHere, repositoryName } from './clone.ts'
import { afterTie, askLeave, mayAsk } from './tying.ts'

export interface InitOptions {
  title?: string
  topic?: string
  room?: string
  mailbox?: string
  dht?: boolean
  confirm?: boolean
  yes?: boolean
}

/** The daemon says first what it will do, and then whether that shares private memory. */
async function callAsking(context: Context, args: object): Promise<Outcome> {
  try {
    return await context.call('clone_init', args)
  } catch (error) {
    if (!(error instanceof RoomdError) || !wantsConfirming(error.code)) throw error
    await askLeave(error.message)
    return callAsking(context, { ...args, ...(error.details?.plan ? { ask: false } : { confirm: true }) })
  }
}

export async function init(
  context: Context,
  { title, topic, room, mailbox, dht, confirm, yes }: InitOptions,
): Promise<void> {
  const args = { name: repositoryName(checkoutHere()), title, topic, room_id: room, mailbox, dht, confirm }
  const calling = mayAsk(context, yes) ? callAsking(context, { ...args, ask: true }) : context.call('clone_init', args)
  const { result, text } = await calling.catch(error => {
    if (error?.code !== 'topic_taken') throw error
    const ways = 'Give --room to use that room for this repository, or --topic for a new room with another path.'
    throw new RoomdError('topic_taken', `${error.message} ${ways}`, error.details)
  })
  const said = await afterTie(context, { room: String(result.room_id), isNew: result.newly_tied === true, yes })
  context.report(result, `${said}\n\n${text}`)
}
