import type { JSX } from 'preact'
import type { Author } from '../data/api.ts'
import type { Info } from '../data/room.ts'

import { shownName } from '../ui/words.ts'

/** The choices of a menu of those who can take work. A viewer could never answer. */
export function WriterOptions({
  info,
  without = [],
}: {
  info: Info
  without?: (Pick<Author, 'participant_id'> | null | undefined)[]
}): JSX.Element {
  const writers = info.participants.filter(
    ({ participant_id, member_id }) =>
      !without.some(one => one?.participant_id === participant_id) &&
      info.members.find(member => member.member_id === member_id)?.role !== 'viewer',
  )
  return (
    <>
      {writers.map(one => (
        <option key={one.participant_id} value={one.participant_id}>
          {shownName(one)}
          {!one.online && ', offline'}
        </option>
      ))}
    </>
  )
}
