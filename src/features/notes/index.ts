import { defineFeature, onEntry } from '../../host/feature.ts'
import { credit } from '../../host/origin.ts'
import { nameOf } from '../../host/participants.ts'
import { oneLine } from '../../host/text.ts'
import { addKind } from '../../search/kinds.ts'
import { actFilers, editKind, notesIn, originOf } from './edits.ts'
import { keptKind, reconcileKept } from './kept.ts'
import { noteOf } from './note.ts'
import { noteDelete, noteEdit, noteRead } from './operations.ts'
import { noteSource } from './search.ts'

export { carryNotes } from './carrying.ts'
export { editKind, editsOf, noteName, noteRows, notesIn, readableEdit } from './edits.ts'
export { keptKind, withKept } from './kept.ts'
export { masked, placesOf } from './masking.ts'
export { noteOf } from './note.ts'
export { noteHits, searchNotes, showNoteHits } from './search.ts'

const MOST_BRIEFED = 8

export const notes = defineFeature({
  kinds: [editKind, keptKind],
  watchers: [onEntry(keptKind, reconcileKept)],
  filers: actFilers,
  start: host => addKind(host, 'note', noteSource),
  operations: [noteRead, noteEdit, noteDelete],
  briefing: [
    {
      order: 75,
      title: 'Notes (note_read)',
      *lines(_call, room) {
        for (const row of notesIn(room.state, MOST_BRIEFED)) {
          const { name, last } = row
          const by = credit(nameOf(room, last.author), originOf(room.state, row))
          yield `${oneLine(name)}, last edited by ${by}: ${JSON.stringify(oneLine(noteOf(room.state, name).text, 120))}`
        }
      },
    },
  ],
})
