import type { Call } from '../../host/call.ts'
import { oneLine } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'

const BUDGET_CHARS = 6000

/** Markdown that tells an agent what a room is about, from each feature's part. */
export function briefOn(call: Call, room: Room): string {
  const { name, topics } = room.charter
  const lines = [`# ${oneLine(name)}`, '', '## Topics', ...topics.map(topic => `- ${oneLine(topic)}`)]
  let left = BUDGET_CHARS - lines.join('\n').length
  for (const part of call.host.features.flatMap(({ briefing = [] }) => briefing).sort((a, b) => a.order - b.order)) {
    let heading = `\n## ${part.title}\n`
    for (const line of part.lines(call, room)) {
      left -= heading.length + line.length + 3
      if (left < 0) break
      lines.push(`${heading}- ${line}`)
      heading = ''
    }
  }
  return lines.join('\n')
}
