import { z } from 'zod'
import type { Member } from '../authority/roster.ts'
import { RoomdError } from '../base/errors.ts'
import { either, words } from '../base/wording.ts'
import type { Room } from '../room/room.ts'
import { personLabel, withLabel } from './names.ts'
import { sample } from './paging.ts'
import { participantOf } from './participants.ts'
import { shownName } from './text.ts'

const SHORTEST_PREFIX = 4

/** An id, a prefix of one, or a name. */
export const handle = z.string().trim().normalize().min(1).max(256)

export interface Named {
  id: string
  name: string
  label?: string
}

/**
 * The one candidate that the text names. Anyone may call themselves anything, another's id included, so only a whole
 * id outranks a name.
 */
export function pick<Candidate extends Named>(candidates: readonly Candidate[], text: string, what: string): Candidate {
  const wanted = text.toLowerCase()
  const matches = ({ id, name, label = name }: Named): boolean =>
    [name, label].some(one => one.normalize().toLowerCase() === wanted) ||
    (wanted.length >= SHORTEST_PREFIX && id.startsWith(wanted))
  const exact = candidates.find(({ id }) => id === wanted)
  const found = exact ? [exact] : candidates.filter(matches)
  if (found[0] && found.length === 1) return found[0]
  const choices = (found.length > 0 ? found : candidates).map(({ id, name, label = name }) => ({
    id,
    ...withLabel(name, label),
  }))
  const advice = choices.every(({ label }) => label)
    ? `Give one of: ${choices.map(shownName).join(', ')}`
    : 'Give the id.'
  throw found.length > 0
    ? new RoomdError('invalid_input', `"${text}" could be more than one ${what}. ${advice}`, { choices })
    : new RoomdError(
        'not_found',
        words`There is no ${what} "${text}". ${either('Choose one of those listed.')}`,
        sample('choices', choices, 50),
      )
}

/** The members, for `pick`. */
export const namedMembers = (room: Room): (Member & Named)[] =>
  Array.from(room.roster.members.values(), member => ({
    ...member,
    id: member.person,
    label: personLabel(room, member.person),
  }))

/** The id of one of their agents will do. */
export const findMember = (room: Room, text: string): Member =>
  pick(namedMembers(room), participantOf(room, text)?.person ?? text, 'member')

/** A member other than the owner. */
export function findGuest(room: Room, text: string): Member {
  const member = findMember(room, text)
  if (member.role !== 'owner') return member
  throw new RoomdError('invalid_input', 'A room has one owner, for good. To end it, close or delete the room.')
}
