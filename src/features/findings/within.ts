import { inspectionOf } from '../../anchors/inspection.ts'
import { firstOf } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import type { Room } from '../../room/room.ts'
import { globOf, globsMeet, pathGlob } from '../locks/index.ts'
import { memoryRows, View } from '../memory/index.ts'
import { bestFirst, type Finding, findingAt } from './judged.ts'
import { anchoredTo } from './tables.ts'

/** So that a pattern such as `**` costs the same in any room. */
const MOST_LEADS = 256
const MOST_JUDGED = 32

/** The findings that are anchored to files which the patterns cover, best first. */
export async function findingsWithin(call: Call, room: Room, patterns: readonly string[]): Promise<Finding[]> {
  const subjects = new Set<string>()
  for (const pattern of patterns) {
    const glob = globOf(pattern)
    // A key starts with its path in quotes, so the paths that start alike lie together.
    const prefix = JSON.stringify(pattern.split(/[*?[{\\]/, 1)[0]).slice(0, -1)
    for (const [, subject] of firstOf(anchoredTo.entries(room.state, { prefix, reverse: true }), MOST_LEADS)) {
      const { anchors = [] } = memoryRows.get(room.state, subject)?.head ?? {}
      if (anchors.some(({ path }) => globsMeet(glob, pathGlob(path)))) subjects.add(subject)
    }
  }
  const [view, inspection] = [new View(call, undefined, room), inspectionOf(call)]
  const found: (Finding | undefined)[] = []
  for (const subject of firstOf(subjects, MOST_JUDGED))
    found.push(await findingAt(call, view, { room, subject }, inspection))
  return bestFirst(found.filter(finding => finding !== undefined))
}
