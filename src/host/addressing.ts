import { RoomdError } from '../base/errors.ts'
import type { PersonId } from '../base/ids.ts'
import { either, words } from '../base/wording.ts'
import type { Room } from '../room/room.ts'
import { WAKES } from '../sync/frames.ts'
import type { Call } from './call.ts'
import type { Host } from './host.ts'
import { closestOf, type Meant, meantBy, personLabel } from './names.ts'
import { sample } from './paging.ts'
import { nameOf, type Participant, participantsAmong, participantsOf, showAuthor } from './participants.ts'
import { presenceOf } from './presence.ts'
import { byActivity, recentIn } from './recent.ts'
import { oneLine } from './text.ts'

const MOST_NAMED = 8

/** One participant, or a member as a whole. */
interface Addressee {
  person: PersonId
  agent?: Participant
  /** The participants that bear the name, which for a member is they themselves, in person. */
  named: Participant[]
  meant: Meant
}

/** Nobody is preferred where a name is shared, so nobody can take another's mail by choosing theirs. */
export function findAddressee(host: Host, room: Room, text: string): Addressee {
  const meant = meantBy(room, text)
  const named = closestOf(
    participantsAmong(
      room,
      meant.agents.map(({ id }) => id),
    ),
    meant,
  )
  const people = meant.people.filter(person => room.roster.members.get(person)?.left === false)
  const agents = named.filter(({ person, human }) => !human || !people.includes(person))
  const members = people.filter(person => !agents.some(agent => agent.person === person))
  const [only, another] = [
    ...agents.map(agent => ({ person: agent.person, agent })),
    ...members.map(person => ({ person })),
  ]
  if (only && !another) return { ...only, named, meant }
  const show = ({ id }: Participant): unknown => showAuthor(room, id)
  if (!only) {
    throw new RoomdError(
      'not_found',
      words`No participant in this room is "${oneLine(text)}". ${either('Choose one of those listed here or by room_info.', 'They may have left.')}`,
      sample('participants', recentIn(host, room).map(show), 50),
    )
  }
  const labels = [...agents.map(({ id }) => nameOf(room, id)), ...members.map(one => oneLine(personLabel(room, one)))]
  const choices = labels.slice(0, MOST_NAMED).join(', ') + (labels.length > MOST_NAMED ? ', …' : '')
  throw new RoomdError(
    'invalid_input',
    words`Several participants are named "${oneLine(text)}". ${either('Give one of:', 'Choose from:')} ${choices}`,
    {
      participants: named.map(show),
    },
  )
}

/** One agent at most, so that a person's windows do not all take up the same question. */
function reachPerson({ host, author, byPerson }: Call, room: Room, { person, meant }: Addressee): Participant[] {
  const wake = (participant: Participant): number => WAKES.indexOf(presenceOf(host, room, participant).wake)
  const theirs = (participants: Participant[]): Participant[] =>
    participants
      .filter(one => one.person === person && meant.allows(one.device) && (one.human || one.id !== author.id))
      .sort((a, b) => wake(a) - wake(b) || byActivity(room)(a, b))
  const recent = theirs(recentIn(host, room))
  const all = recent.length > 0 ? recent : theirs(participantsOf(room))
  const inPerson = all.filter(({ human }) => human)
  const agent = all.find(({ human }) => !human)
  // An agent that names its own person does not mean the next window.
  if (!agent || (person === author.person && !byPerson && inPerson.length > 0)) return inPerson
  return presenceOf(host, room, agent).connected ? [agent, ...inPerson] : [...inPerson, agent]
}

/** Whom a message for an id, a name or a label goes to. The first is the likeliest to answer. */
export function findRecipients(call: Call, room: Room, text: string): [Participant, ...Participant[]] {
  const addressee = findAddressee(call.host, room, text)
  const [first, ...others] = addressee.agent ? [addressee.agent] : reachPerson(call, room, addressee)
  if (first) return [first, ...others]
  throw new RoomdError(
    'not_found',
    words`Nobody has joined this room as "${oneLine(text)}", in person or as an agent. ${either('Choose a participant that room_info lists.', 'They can be addressed once they have.')}`,
  )
}
