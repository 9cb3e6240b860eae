import { z } from 'zod'
import { defineTool } from '../../host/operation.ts'
import { shortId, table } from '../../host/text.ts'
import { roomsWithTopic } from '../memory/bindings.ts'
import { type Building, whenBuilt } from '../memory/building.ts'
import { ranked } from '../memory/finding.ts'
import { termsOf, textIndexOf } from '../memory/text-index.ts'
import { View } from '../memory/view.ts'

const MOST_SUGGESTED = 10
const HITS_LOOKED_AT = 1000
/** A phrase is spoken language, and these would match nearly every path. */
const FILLER = /(?<!\S)(a|about|all|an|and|for|in|is|my|of|on|our|that|the|this|to|we|with)(?!\S)/gi

/** Paths that have the phrase's words in their names, and then those whose memories match best. */
function bestPaths(view: View, said: string): string[] {
  const phrase = said.replace(FILLER, ' ').trim() || said
  const wanted = new Set(termsOf(phrase))
  const named = (path: string): number => new Set(termsOf(path).filter(term => wanted.has(term))).size
  const byContent = Array.from(ranked(view, phrase, 0, HITS_LOOKED_AT).found, ({ path }) => path)
  const byName = view.paths().filter(path => named(path) > 0 && view.holders(path).length > 0)
  return [...new Set([...byContent, ...byName])].sort((a, b) => named(b) - named(a)).slice(0, MOST_SUGGESTED)
}

export const roomSuggest = defineTool({
  name: 'room_suggest',
  description:
    'Your entity paths that match a phrase, best first, to choose topics from. room_id marks one that is taken.',
  effect: 'read',
  input: z.object({ phrase: z.string().trim().min(1).max(1024) }),
  output: z.object({
    topics: z.array(z.object({ entity_path: z.string(), memories: z.number(), room_id: z.string().nullable() })),
  }),
  cli: {
    commands: ['topic suggest'],
    summary: 'Find your entity paths that match a phrase',
    args: ['phrase'],
    examples: ['topic suggest "payment retries"'],
  },
  run(call, { phrase }) {
    let view: View
    function* indexes(): Generator<Building> {
      view = new View(call)
      yield* view.indexes()
      for (const { state } of view.rooms) yield textIndexOf(state)
    }
    return whenBuilt(call, indexes, () => ({
      topics: bestPaths(view, phrase).map(path => ({
        entity_path: path,
        memories: view.holders(path).reduce((sum, room) => sum + view.count(room, path), 0),
        room_id: roomsWithTopic(call.host, path)[0]?.id ?? null,
      })),
    }))
  },
  show: ({ topics }) =>
    table(
      ['path', 'memories', 'in room'],
      topics.map(({ entity_path, memories, room_id }) => [entity_path, memories, room_id && shortId(room_id)]),
      'None of your memory matches.',
    ),
})
