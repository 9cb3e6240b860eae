import { z } from 'zod'
import { showPlace } from '../../anchors/anchor.ts'
import { checkoutFor, Inspection, inspectionOf } from '../../anchors/inspection.ts'
import { HOUR, nextTurn } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { firstOf, resuming } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { pageInput, pageOf, pageOutput } from '../../host/paging.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { moreHint, paragraphs, shownName, table } from '../../host/text.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { isStale, type Judged, memoryOutcome, memoryRead, showRoomId, View } from '../memory/index.ts'
import { entityPath, memoryKey } from '../paths/index.ts'
import { type Finding, findingAt } from './judged.ts'
import { anchoredBy, EVERYONE } from './tables.ts'

const KEYS_A_TURN = 256
/** A briefing, or a page of a review, looks at no more findings in a room, so that it costs the same however many there are. */
const MOST_AT_ONCE = 512

export type Stale = Finding & { judged: Judged }

/** The files for which a finding is stale. */
export const staleFiles = ({ judged }: Stale): string[] =>
  judged.located.filter(({ freshness }) => freshness === 'changed' || freshness === 'gone').map(showPlace)

async function staleIn(
  call: Call,
  view: View,
  inspection: Inspection,
  { mine, most = Number.POSITIVE_INFINITY }: { mine?: boolean; most?: number },
): Promise<Stale[]> {
  const { person } = call.author
  const stale: Stale[] = []
  let count = 0
  for (const room of view.rooms) {
    const subjects = resuming(after => anchoredBy.of(mine ? person : EVERYONE).keys(room.state, { after }))
    for (const subject of firstOf(subjects, most)) {
      if (++count % KEYS_A_TURN === 0) await nextTurn(call.host.env.clock)
      const finding = await findingAt(call, view, { room, subject }, inspection)
      if (!finding || (mine && authors.get(room.state, finding.version.author)?.person !== person)) continue
      if (isStale(finding.judged)) stale.push({ ...finding, judged: finding.judged })
    }
  }
  return stale
}

/** What the caller's person wrote, in any window, and the caller's checkout has since left behind. */
export async function ownStale(call: Call, named?: Room, within?: string): Promise<Stale[]> {
  const inspection = inspectionOf(call)
  if (!inspection) return []
  return staleIn(call, new View(call, within, named), inspection, { mine: true, most: MOST_AT_ONCE })
}

/** The stale ones among a room's next few findings. `last` is where to go on, if more follow. */
export async function staleAfter(
  call: Call,
  room: Room,
  { after, most }: { after?: string; most: number },
): Promise<{ stale: Stale[]; last?: string }> {
  const checkout = checkoutFor(call, call.caller.cwd)
  if (!checkout) return { stale: [] }
  const [view, inspection] = [new View(call, undefined, room), new Inspection(call.host, checkout, HOUR)]
  const subjects = [...firstOf(anchoredBy.of(EVERYONE).keys(room.state, { after }), MOST_AT_ONCE + 1)]
  const stale: Stale[] = []
  for (const [index, subject] of subjects.entries()) {
    if (stale.length === most || index === MOST_AT_ONCE) return { stale, last: subjects[index - 1] }
    const finding = await findingAt(call, view, { room, subject }, inspection)
    if (isStale(finding?.judged)) stale.push({ ...finding, judged: finding.judged })
  }
  return { stale }
}

const noCheckout = (): RoomdError =>
  new RoomdError('invalid_input', 'Findings are compared with a git checkout. Run this inside one.')

export const memoryStale = defineLocal({
  name: 'memory_stale',
  description: 'The findings whose files have changed or are gone, in the checkout that you are in.',
  effect: 'read',
  input: z.object({
    mine: z.boolean().optional().describe('Only those that you or your agents wrote.'),
    room_id: roomId.optional(),
    ...pageInput,
  }),
  output: z.object({
    entries: z.array(
      z.object({
        entity_path: z.string(),
        key: z.string(),
        freshness: z.string(),
        files: z.array(z.string()).describe('Those that have changed or are gone.'),
        author: authorOutput,
        room_id: z.string().nullable(),
      }),
    ),
    ...pageOutput,
  }),
  cli: {
    commands: ['memory stale'],
    summary: 'List the findings whose files have changed',
    examples: ['memory stale', 'memory stale --mine'],
  },
  async run(call, { mine, room_id, ...page }) {
    const checkout = checkoutFor(call, call.caller.cwd)
    if (!checkout) throw noCheckout()
    const view = new View(call, undefined, room_id === undefined ? undefined : call.room(room_id))
    // A list that left out what git was slow to tell would pass for a whole one.
    const stale = await staleIn(call, view, new Inspection(call.host, checkout, HOUR), { mine })
    const entries = stale.map(one => ({
      entity_path: one.path,
      key: one.key,
      freshness: one.judged.freshness,
      files: staleFiles(one),
      author: showAuthor(one.room, one.version.author),
      room_id: showRoomId(one.room),
    }))
    const { items, ...rest } = pageOf(call, entries, page)
    return { entries: items, ...rest }
  },
  show: result =>
    paragraphs(
      table(
        ['path', 'key', 'freshness', 'files', 'author'],
        result.entries.map(one => [
          one.entity_path,
          one.key,
          one.freshness,
          one.files.join(', '),
          shownName(one.author),
        ]),
        'No finding has gone stale.',
      ),
      result.entries.length > 0 &&
        'If one still holds, run "roomd memory confirm PATH KEY". If not, write it again or retract it.',
      moreHint(result),
    ),
})

const WHY_NOT = {
  gone: 'Its files are gone. Write it again with the files that it is about now, or retract it.',
  unknown: 'This checkout lacks the commit that it was written at. Pull, or check out that branch, then confirm it.',
}

export const memoryConfirm = defineLocal({
  name: 'memory_confirm',
  description: 'Say that a finding still holds, which anchors it to its files as they are now.',
  effect: 'write',
  input: z.object({ entity_path: entityPath, key: memoryKey, room_id: roomId.optional() }),
  output: memoryRead.output.pick({ files: true, freshness: true }),
  cli: {
    commands: ['memory confirm'],
    summary: 'Say that a stale finding still holds',
    args: ['entity_path', 'key'],
    examples: ['memory confirm shop/lib/tax.js rounding'],
  },
  async run(call, { room_id, ...entry }) {
    if (!inspectionOf(call)) throw noCheckout()
    const before = await memoryRead.run(call, { ...entry, room_id })
    if (before.freshness === 'gone' || before.freshness === 'unknown')
      throw new RoomdError('invalid_state', WHY_NOT[before.freshness])
    await memoryOutcome.run(call, { entries: [entry], outcome: 'success', room_id })
    const { files, freshness } = await memoryRead.run(call, { ...entry, room_id })
    return { files, freshness }
  },
  show: ({ files, freshness }) =>
    !files
      ? 'Confirmed. It is about no file.'
      : freshness === 'current'
        ? `Confirmed, and anchored to ${files.join(', ')}.`
        : 'Confirmed, but not anchored afresh. Commit its files, then confirm it again.',
})
