import type { Freshness } from '../anchors/inspection.ts'
import type { PersonId } from '../base/ids.ts'
import { countWhile } from '../base/sorted.ts'
import type { Call } from '../host/call.ts'
import { showAuthor } from '../host/participants.ts'
import type { Room } from '../room/room.ts'
import { lookUp } from './lookup.ts'
import { blend, type Meaning, meaningOf } from './meaning.ts'
import { queryWords } from './query.ts'
import { type Hit, type Query, type Ranked, rank } from './ranking.ts'
import { analyse, type Piece, tokensIn } from './terms.ts'
import type { Embeddable } from './vectors.ts'

/** Hits change places after BM25 within blocks of so many, whatever the page, so that pages agree with each other. */
export const DEPTH = 200
/** What a text counts for when the query names its author. */
const NAMED_AUTHOR = 1.6

/** How far a text is to be trusted now. */
export interface Standing {
  /** What its score is multiplied by. At most 1, so that it need be asked only of hits that reach the top. */
  worth: number
  freshness?: Freshness
  failed?: true
  disputed?: true
}

/** One kind of text in one room. */
export interface Searched extends Embeddable {
  /** Absent if it has been deleted. */
  room?: Room
  standing?(id: string): Promise<Standing>
}

export interface Found<Within> extends Hit<Within> {
  /** It has the query as a phrase. */
  exact?: 'within' | 'runs on'
  standing?: Standing
}

/** What one caller may search of one kind of text. */
export interface Corpus<Within extends Searched = Searched> {
  /** It is asked again after each wait, because rooms may have changed meanwhile. */
  scopes(): Within[]
  /** For a kind that does more than `rank`. It gives at least the best `count`. */
  rank?(scopes: readonly Within[], query: Query<Within>, count: number): Ranked<Found<Within>>
}

/** An author is named by the first word of the agent's name, or of its person's. */
function authorLifts(words: readonly Piece[]): (scope: Searched, author: string) => number {
  const asked = new Set(words.map(({ term }) => term))
  const isAsked = (name = ''): boolean => asked.has(analyse(tokensIn(name)[0] ?? '').pieces[0]?.term ?? '')
  const known = new Map<string, number>()
  return ({ room }, author) => {
    if (!room || author === '') return 1
    if (!known.has(author)) {
      const { name, member_id } = showAuthor(room, author)
      const names = [name, room.roster.names().get(member_id as PersonId)]
      known.set(author, names.some(isAsked) ? NAMED_AUTHOR : 1)
    }
    return known.get(author) as number
  }
}

/** The best so many, each with its standing. One that turns out to be worth less goes back in the queue. */
async function best<Within extends Searched>(hits: readonly Found<Within>[], count: number): Promise<Found<Within>[]> {
  const taken: Found<Within>[] = []
  for (let from = 0; from < hits.length && taken.length < count; from += DEPTH) {
    const queue = hits.slice(from, from + DEPTH).reverse()
    for (let hit = queue.pop(); hit && taken.length < count; hit = queue.pop()) {
      if (hit.standing || !hit.scope.standing) {
        taken.push(hit)
        continue
      }
      const standing = await hit.scope.standing(hit.id)
      const score = hit.score * standing.worth
      const place = countWhile(queue, other => other.score <= score)
      queue.splice(place, 0, { ...hit, standing, score })
    }
  }
  return taken
}

/** The best so many hits of all the kinds together. Every search ranks by this. */
export async function find<Within extends Searched>(
  call: Call,
  query: string,
  corpora: readonly Corpus<Within>[],
  { count, byMeaning = true }: { count: number; byMeaning?: boolean },
): Promise<Ranked<Found<Within>> & Pick<Meaning<Within>, 'said'>> {
  const allScopes = (): Within[][] => corpora.map(corpus => corpus.scopes())
  const { near, said = {} } = byMeaning ? await meaningOf(call, query, () => allScopes().flat()) : {}
  const scopes = allScopes()
  const words = queryWords(query)
  const collections = scopes.flat().map(({ collection }) => collection)
  const asked = { words: lookUp(collections, words), liftOf: authorLifts(words) }
  const depth = Math.ceil(count / DEPTH) * DEPTH
  const lists = corpora.map((corpus, index) => {
    const own = scopes[index] as Within[]
    return corpus.rank?.(own, asked, near ? depth : count) ?? rank<Within>(own, asked, depth)
  })
  let hits: Found<Within>[] = lists.flatMap(list => list.hits).sort((a, b) => b.score - a.score)
  if (near) {
    const stillSeen = near.flatMap(hit => {
      const scope = scopes.flat()[collections.indexOf(hit.scope.collection)]
      const shown = scope?.shows(hit.group)
      return scope && (typeof shown === 'function' ? shown(hit.id) : shown) ? { ...hit, scope } : []
    })
    // A phrase is as near in meaning as a text can be.
    hits = blend([hits, [...hits.filter(({ exact }) => exact), ...stillSeen]])
  }
  const total = lists.reduce((sum, list) => sum + list.total, 0)
  return { hits: await best(hits, count), total: Math.max(total, hits.length), said }
}
