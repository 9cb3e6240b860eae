import type { Host } from '../../host/host.ts'
import { audienceOf } from '../../host/notices.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'
import { SHUT_OUT } from './failures.ts'
import { mailboxesOf } from './mailboxes.ts'

const PASSING = ['mailbox_unreachable', 'mailbox_rate_limit', SHUT_OUT.code]

/** A spell of trouble ends when the mailbox works again. */
interface Spell {
  number: number
  isTold?: true
}

const spells = (room: Room): Records<Spell> => room.records('mailbox-spell')
const spellOf = (room: Room): Spell => spells(room).get('') ?? { number: 0 }

/** Names the present failure, unless it will pass by itself. */
function troubleOf(host: Host, room: Room): string | undefined {
  const mailboxes = mailboxesOf(host)
  const code = mailboxes.failureOf(room)?.code
  return code && !PASSING.includes(code) ? `${code} ${mailboxes.urlOf(room)} ${spellOf(room).number}` : undefined
}

/** The person hears of each such failure once in a spell. */
export function tellOfTrouble(host: Host, room: Room): void {
  if (!host.isMemberRoom(room)) return
  const [trouble, { number, isTold }] = [troubleOf(host, room), spellOf(room)]
  const note = (spell: Spell): void => host.background("noting a mailbox's state", () => spells(room).set('', spell))
  if (trouble) {
    const delivery = { id: `mailbox:${trouble}`, kind: 'notice', shownAs: 'mailbox', room: room.id, data: { trouble } }
    for (const agent of audienceOf(host, room)) host.inbox.deliver(agent, delivery)
    if (!isTold) note({ number, isTold: true })
  } else if (isTold && mailboxesOf(host).hasTried(room) && !mailboxesOf(host).failureOf(room))
    note({ number: number + 1 })
}

/** Undefined once that failure is over. */
export function showTrouble(host: Host, room: Room, { trouble }: { trouble: string }): object | undefined {
  const failure = trouble === troubleOf(host, room) ? mailboxesOf(host).failureOf(room) : undefined
  return failure && { about: 'mailbox', text: `${failure.cause} ${failure.fix}` }
}
