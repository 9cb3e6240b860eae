import { isObject } from '../../host/arguments.ts'
import type { ShownItem } from '../../host/inbox.ts'
import { authorOutput } from '../../host/participants.ts'
import { fields, indent, lines, localTime, oneLine, shortId, shownName, showValue } from '../../host/text.ts'

/** Anything deeper stays JSON, which is then easier to read than a staircase. */
const DEEPEST = 3

function byName(_field: string, value: unknown): unknown {
  const named = authorOutput.safeParse(value).data
  return named ? shownName(named) : value
}

const isRecords = (value: unknown): value is Record<string, unknown>[] => Array.isArray(value) && value.every(isObject)

/** A line for each plain field, and then each record or list of records, set in under its name. */
function outline(record: Record<string, unknown>, depth = 1): string {
  const present = Object.entries(record).filter(([, value]) => !['', '[]', '{}'].includes(showValue(value)))
  const nested = depth > DEEPEST ? [] : present.filter(([, value]) => isObject(value) || isRecords(value))
  const plain = present.filter(pair => !nested.includes(pair)).map(([name, value]) => [oneLine(name), value])
  const blocks = nested.map(([name, value]) => {
    const within = (one: unknown): string => indent(outline(one as Record<string, unknown>, depth + 1))
    const parts = isRecords(value) ? value.map(one => `-${within(one).slice(1)}`) : [within(value)]
    return lines(`${oneLine(name)}:`, ...parts)
  })
  return lines(fields(Object.fromEntries(plain)), ...blocks)
}

/** An inbox item for a terminal. */
export function itemText({ kind, room_id, at, cursor, author, text, addressed_to: _ids, ...rest }: ShownItem): string {
  const from = authorOutput.safeParse(author).data
  const heading = `${localTime(at)}  ${kind}${from ? ` from ${shownName(from)}` : ''}${room_id ? ` in room ${shortId(room_id)}` : ''}`
  const details = outline(JSON.parse(JSON.stringify(rest, byName)))
  return lines(heading, ...[text, details].flatMap(part => (part ? indent(String(part)) : [])))
}
