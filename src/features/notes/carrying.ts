import { nextTurn } from '../../base/clock.ts'
import { resuming } from '../../base/iterables.ts'
import type { Host } from '../../host/host.ts'
import { showAuthor } from '../../host/participants.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { noteRows, originOf } from './edits.ts'
import { noteOf } from './note.ts'
import { changeBy, editDrafts } from './write.ts'

/** Only the text that shows is carried, and nothing that was deleted from it. */
function carriedDrafts(host: Host, from: Room, to: Room, name: string): Draft[] {
  const [row, there] = [noteRows.get(from.state, name), noteRows.get(to.state, name)]
  if (!row || (there && originOf(to.state, there) === undefined)) return []
  const [{ text }, note] = [noteOf(from.state, name), noteOf(to.state, name)]
  if (text === note.text && (!there || there.deleted === row.deleted)) return []
  const { author, at } = row.last
  const origin = originOf(from.state, row) ?? { name: showAuthor(from, author).name, at, from: from.charter.name }
  const change = changeBy({ host }, note, whole => {
    whole.delete(0, whole.length)
    whole.insert(0, text)
  })
  return editDrafts(to.state, name, change, { origin, ...(row.deleted && { deletes: true }) })
}

/** Gives a successor each note. A repeat brings what has changed, but for notes that were edited there. */
export async function carryNotes(host: Host, from: Room, to: Room): Promise<void> {
  for (const name of resuming(after => noteRows.keys(from.state, { after }))) {
    await to.write(() => carriedDrafts(host, from, to, name), `note:${name}`)
    await nextTurn(host.env.clock)
  }
}
