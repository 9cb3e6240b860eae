import type { Call } from '../../host/call.ts'
import { defineService } from '../../host/feature.ts'
import type { Room } from '../../room/room.ts'
import { indexOf } from '../../search/index.ts'
import { lookUp } from '../../search/lookup.ts'
import { tellingWords } from '../../search/query.ts'
import { rank } from '../../search/ranking.ts'
import type { Piece } from '../../search/terms.ts'
import { type Address, addressOf } from '../paths/index.ts'
import { scopesOf } from './finding.ts'
import { memorySource, textOf } from './source.ts'
import { hasValue, memoryRows } from './versions.ts'
import { View } from './view.ts'

/** Shorter values are equal by chance, as settings are. */
const FEWEST_WORDS = 4
/** The share of two values' words that both must have. */
const ALIKE = 0.6
/** These bound the work, whatever the size of the value and of the room. */
const COMPARED_CHARS = 4096
const WORDS_LOOKED_UP = 12
const MOST_MATCHES = 2000
const CANDIDATES = 4
const MOST_LAG = 2000
/** A program that writes without pause reads no hints, so only its first writes are checked. */
const BURST = { writes: 32, pause: 200 }

const burstOf = defineService(() => ({ writes: 0, last: 0, isCovering: false }))

function isInBulk({ host }: Call): boolean {
  const [burst, now] = [burstOf(host), host.env.clock.now()]
  burst.writes = Math.abs(now - burst.last) < BURST.pause ? burst.writes + 1 : 1
  burst.last = now
  return burst.writes > BURST.writes
}

/** Writes that come together would each index the others, so only the first waits. None waits for a long backlog. */
async function catchUp({ host }: Call, room: Room): Promise<void> {
  const [burst, index] = [burstOf(host), indexOf(host)]
  if (burst.isCovering || index.lag(room, memorySource) > MOST_LAG) return
  burst.isCovering = true
  await index.cover(room, memorySource).finally(() => {
    burst.isCovering = false
  })
}

const wordsOf = (value: string): Piece[] => tellingWords(textOf(value).slice(0, COMPARED_CHARS))

function areAlike(mine: readonly Piece[], theirs: readonly Piece[]): boolean {
  const terms = new Set(mine.map(({ term }) => term))
  const shared = theirs.filter(({ term }) => terms.has(term)).length
  return shared >= ALIKE * (mine.length + theirs.length - shared)
}

/** Another key of the room whose value says nearly the same. */
export async function repeatedKey(
  call: Call,
  room: Room,
  subject: string,
  value: string,
): Promise<Address | undefined> {
  const words = value.length < 4 * FEWEST_WORDS || isInBulk(call) ? [] : wordsOf(value)
  if (words.length < FEWEST_WORDS) return undefined
  await catchUp(call, room)
  const scopes = scopesOf(call, new View(call, undefined, room))
  const longest = words.toSorted((a, b) => b.term.length - a.term.length).slice(0, WORDS_LOOKED_UP)
  const collections = scopes.map(({ collection }) => collection)
  const rare = lookUp(collections, longest, { completes: false }).filter(({ count }) => count <= MOST_MATCHES)
  const repeated = rank(scopes, { words: rare }, CANDIDATES).hits.find(({ id }) => {
    const head = id === subject ? undefined : memoryRows.get(room.state, id)?.head
    return hasValue(head) && areAlike(words, wordsOf(head.value)) && !new View(call).hidden(room).has(id)
  })
  return repeated && addressOf(repeated.id)
}
