import { z } from 'zod'
import type { Call } from '../../host/call.ts'
import { credit } from '../../host/origin.ts'
import { nameOf } from '../../host/participants.ts'
import { paragraphs, showValue } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { passageOf, queryWords } from '../../search/query.ts'
import type { Source } from '../../search/source.ts'
import { findingsWithin } from '../findings/index.ts'
import { findingsFor, hasValue } from '../memory/index.ts'
import { TASK_KINDS } from './kinds.ts'
import { endsOf, type Task, taskOf } from './rows.ts'
import { idsFrom } from './shelves.ts'
import { latestNotes } from './shown.ts'

const NOTES_SEARCHED = 100
const MOST_FINDINGS = 5

function bodyOf(room: Room, { id, description, files }: Task): string {
  const notes = latestNotes(room, id, NOTES_SEARCHED).map(({ text }) => text)
  const results = endsOf(room.state, id).flatMap(({ note, details }) => [note, details])
  return paragraphs(description, ...results, ...notes, files.join(' '))
}

export const taskSource: Source = {
  name: 'tasks',
  lengths: { usualWords: 40, effect: 0.6 },
  kinds: TASK_KINDS,
  idOf: ({ subject }) => subject,
  ids: (state, after) => idsFrom(state, { after }),
  read(room, id) {
    const task = taskOf(room.state, id)
    if (!task) return undefined
    const { title, created, entries } = task
    const { at, author } = created
    const origin = created.origin && { name: created.origin.by }
    return { stamp: String(entries), texts: () => [{ group: '', at, author, origin, title, body: bodyOf(room, task) }] }
  },
}

export const findingOutput = z.object({
  ref: z.string().describe('ENTITY_PATH#KEY, for memory_read.'),
  text: z.string(),
  by: z.string(),
  freshness: z.string().optional(),
})

/** What the room's memory holds that a claimer would otherwise work out again. */
export async function findingsOn(call: Call, room: Room, task: Task): Promise<z.infer<typeof findingOutput>[]> {
  const prompt = paragraphs(task.title, task.files.join(' '), task.description)
  const anchored = await findingsWithin(call, room, task.files)
  const matching = await findingsFor(call, prompt, { room, most: MOST_FINDINGS })
  const found = [
    ...anchored.map(one => ({ ...one, freshness: one.judged?.freshness })),
    ...matching.map(one => ({ ...one, version: one.row.head })),
  ]
  const shown = found.flatMap(({ path, key, version, room: holder, freshness }) => {
    if (!hasValue(version)) return []
    const text = passageOf(showValue(JSON.parse(version.value)), queryWords(task.title))
    return { ref: `${path}#${key}`, text, by: credit(nameOf(holder, version.author), version.origin), freshness }
  })
  return [...new Map(shown.map(one => [one.ref, one])).values()].slice(0, MOST_FINDINGS)
}
