import type { Inspection } from '../../anchors/inspection.ts'
import type { Call } from '../../host/call.ts'
import type { Room } from '../../room/room.ts'
import {
  confidenceOf,
  hasValue,
  type Judged,
  judge,
  memoryRows,
  standingOf,
  type Version,
  type View,
} from '../memory/index.ts'
import { type Address, addressOf } from '../paths/index.ts'

export interface Finding extends Address {
  room: Room
  subject: string
  version: Version & { value: string }
  judged?: Judged
}

/** A key's value with its freshness, if the caller would be shown it. */
export async function findingAt(
  call: Call,
  view: View,
  { room, subject }: Pick<Finding, 'room' | 'subject'>,
  inspection?: Inspection,
): Promise<Finding | undefined> {
  const [address, version] = [addressOf(subject), memoryRows.get(room.state, subject)?.head]
  if (!hasValue(version) || !view.shows(room, address.path) || view.hidden(room).has(subject)) return undefined
  return { ...address, room, subject, version, judged: await judge(call, room, version, inspection) }
}

/** Each once, and without those that have failed or whose files are gone. */
export function bestFirst(findings: readonly Finding[]): Finding[] {
  const scores = new Map<string, { finding: Finding; score: number }>()
  for (const finding of findings) {
    const { room, version, judged } = finding
    const { worth, failed, freshness } = standingOf(room, version, judged)
    if (!failed && freshness !== 'gone')
      scores.set(version.id, { finding, score: worth * confidenceOf(room.state, version) })
  }
  return [...scores.values()].sort((a, b) => b.score - a.score).map(({ finding }) => finding)
}
