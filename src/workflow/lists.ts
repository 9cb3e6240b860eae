import { z } from 'zod'
import { compareText } from '../base/ids.ts'
import { roomId } from '../host/fields.ts'
import type { Host } from '../host/host.ts'
import { defineLocal, type Operation } from '../host/operation.ts'
import { numericCursor, pageInput, pageOutput, take } from '../host/paging.ts'
import { localTime, moreHint, paragraphs, shownName, table } from '../host/text.ts'
import type { Room } from '../room/room.ts'
import { type Flow, isOpen, nounOf } from './flow.ts'
import { isLocal } from './parties.ts'
import type { Shape } from './rules.ts'
import { type Brief, briefOutput, nameList, showBrief } from './shown.ts'
import type { Case } from './step-tables.ts'

/** The open workflows that this daemon's agents are party to, then the others, each newest first. */
export function openCases<S extends Shape>(host: Host, room: Room, { cases }: Flow<S>, most: number): Case<S>[] {
  const rows = Array.from(cases.open(room.state), ([id, { at, parties }]) => ({
    id,
    at,
    ours: Number(parties.some(party => isLocal(host, room, party))),
  }))
  return rows
    .sort((a, b) => b.ours - a.ours || b.at - a.at || compareText(a.id, b.id))
    .slice(0, most)
    .flatMap(({ id }) => cases.get(room.state, id) ?? [])
}

/** Newest first, each after its place in the order of arrival. */
export function* casesBefore<S extends Shape>(
  room: Room,
  { cases }: Flow<S>,
  arrival?: number,
): Generator<[number, Case<S>]> {
  for (const [place, id] of cases.opened.before(room.state, arrival)) {
    const found = cases.get(room.state, id)
    if (found) yield [place, found]
  }
}

const listInput = z.object({
  room_id: roomId,
  open: z.boolean().optional().describe('Only those that have not ended.'),
  ...pageInput,
})
const listOutput = z.object({ items: z.array(briefOutput), ...pageOutput })

export const defineList = <Name extends string, S extends Shape>(
  name: Name,
  flow: Flow<S>,
): Operation<Name, typeof listInput, typeof listOutput, 'local'> =>
  defineLocal({
    name,
    description: `A room's ${nounOf(flow)}s, newest first.`,
    effect: 'read',
    input: listInput,
    output: listOutput,
    cli: {
      commands: [`${flow.command} list`],
      summary: `List a room's ${nounOf(flow)}s`,
      examples: [`${flow.command} list --open`],
    },
    run(call, { room_id, open, limit, cursor }) {
      const room = call.room(room_id)
      const before = numericCursor(cursor)
      function* briefs(): Generator<[number, Brief]> {
        for (const [place, found] of casesBefore(room, flow, before)) {
          if (!open || isOpen(found)) yield [place, showBrief(call.host, room, flow, found)]
        }
      }
      const { items, has_more } = take(call, briefs(), limit)
      return { items: items.map(([, brief]) => brief), cursor: String(items.at(-1)?.[0] ?? before ?? ''), has_more }
    },
    show: result =>
      paragraphs(
        table(
          ['id', 'status', 'from', 'opened', 'waiting for', 'summary'],
          result.items.map(brief => [
            String(brief[flow.idField]),
            brief.disputed ? `${brief.status} (disputed)` : brief.status,
            shownName(brief.author),
            localTime(brief.at),
            nameList(brief.waiting_for),
            brief.summary,
          ]),
          `No ${nounOf(flow)}s.`,
        ),
        moreHint(result),
      ),
  })
