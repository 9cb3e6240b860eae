import { z } from 'zod'
import type { Call } from '../../host/call.ts'
import { credit } from '../../host/origin.ts'
import { shownName } from '../../host/text.ts'
import type { Corpus, Found } from '../../search/find.ts'
import type { Open, Shown } from '../../search/kinds.ts'
import { queryWords } from '../../search/query.ts'
import { type Query, type Ranked, rank } from '../../search/ranking.ts'
import { allDocumentSets, type DocumentSet, documentSetOf, isJob } from './document-set.ts'
import type { Job } from './intake.ts'
import { type Passage, type Place, placeOf } from './passages.ts'
import { findPhrase, phraseOf } from './phrases.ts'
import { citationOf, showDocument } from './shown.ts'
import { type CutText, MALFORMED, textsOf } from './texts.ts'
import type { Document } from './versions.ts'

/** How many passages may have a phrase's tags without the phrase, and hide none that has it. */
const SPARE = 200

export const versionFields = { room_id: z.string(), document_id: z.string(), name: z.string(), version: z.number() }
export const unsearchedOutput = z.object({ ...versionFields, status: z.string(), reason: z.string() })
type Unsearched = z.infer<typeof unsearchedOutput>

export interface Wanted {
  set: DocumentSet
  item: Document | Job
}

/** The versions to search in one room, by the id of their entry. */
export interface DocumentScope extends Shown {
  set: DocumentSet
  documents: Map<string, Document>
  textOf(id: string): CutText | undefined
}

export interface Quote {
  document: Document
  first: Passage
  place: Place
  text: string
  citation: string
}

/** A hit's passage, and the next one too if the phrase runs on into it. */
export function quoteOf({ scope, id, part, exact }: Found<DocumentScope>): Quote | undefined {
  const [document, cut] = [scope.documents.get(id) as Document, scope.textOf(id)]
  if (!cut) return undefined
  const first = cut.passages[part] as Passage
  const runsOn = exact === 'runs on' && cut.passages[part + 1]?.part === first.part
  const text = `${cut.textAt(part)}${runsOn ? cut.textAt(part + 1) : ''}`
  const place = placeOf(cut.extracted, first.part, first.start, text)
  return { document, first, place, text: text.trim(), citation: citationOf(scope.set, document, place) }
}

function show(hit: Found<DocumentScope>): ReturnType<Shown['show']> {
  const quote = quoteOf(hit)
  if (!quote) return undefined
  const { citation, text, document, first } = quote
  const place = [document.id, `${first.part}.${first.start}`]
  return { ref: citation, text, by: credit(shownName(document.author), document.origin), title: citation, place }
}

/** Those with the exact phrase come before all that lack it, and so take the best of the scores. */
function rankPassages(
  scopes: readonly DocumentScope[],
  query: Query<DocumentScope>,
  { phrase, tags }: ReturnType<typeof phraseOf>,
  count: number,
): Ranked<Found<DocumentScope>> {
  const found = new Map<string, Found<DocumentScope>>()
  const keyOf = ({ id, part }: Found<DocumentScope>): string => `${id}/${part}`
  for (const hit of tags.length > 0 ? rank(scopes, { ...query, tags, spread: true }, count + SPARE).hits : []) {
    const text = hit.scope.textOf(hit.id)
    const exact = findPhrase(offset => text?.textAt(hit.part + offset), phrase)
    if (exact && found.set(keyOf(hit), { ...hit, exact }).size === count) break
  }
  const { hits, total } = rank(scopes, { ...query, spread: true }, count)
  const all = [...found.values(), ...hits.filter(hit => !found.has(keyOf(hit)))].slice(0, count)
  return { hits: all.map((hit, place) => ({ ...hit, score: hits[place]?.score ?? 0 })), total }
}

/** What can be searched, and the reason for each version that cannot. */
export async function openVersions(
  { host }: Call,
  query: string,
  wanted: readonly Wanted[],
): Promise<Corpus<DocumentScope> & { notSearched: Unsearched[] }> {
  const scopes: DocumentScope[] = []
  const notSearched: Unsearched[] = []
  for (const set of new Set(wanted.map(one => one.set))) {
    const items = wanted.flatMap(one => (one.set === set ? one.item : []))
    const readable = items.filter(
      (item): item is Document =>
        !isJob(item) && item.status !== 'removed' && !set.expired && set.folder.has(item.text),
    )
    const documents = new Map<string, Document>(readable.map(document => [document.ref.id, document]))
    const textOf = (id: string): CutText | undefined =>
      textsOf(host).passages(set.folder, (documents.get(id) as Document).text)
    if (readable.length > 0) {
      const collection = await set.cover(readable)
      for (const id of documents.keys()) if (collection.countOf(id) === 0 && !textOf(id)) documents.delete(id)
      const wording = (id: string, part: number): string | undefined => textOf(id)?.textAt(part)
      const shows = (id: string): boolean => documents.has(id)
      const room = host.rooms.get(set.id)
      scopes.push({ kind: 'document', room, roomId: set.id, set, documents, collection, textOf, wording, shows, show })
    }
    for (const item of items.filter(item => isJob(item) || !documents.has(item.ref.id))) {
      const { document_id, name, version, status, reason } = showDocument(set, item)
      const why = readable.includes(item as Document) && status !== 'pending' ? MALFORMED : reason
      notSearched.push({ room_id: set.id, document_id, name, version, status, reason: why ?? '' })
    }
  }
  const phrase = phraseOf(query)
  return { scopes: () => scopes, rank: (own, asked, count) => rankPassages(own, asked, phrase, count), notSearched }
}

/** The current versions, and those that are still being read. */
export const currentIn = (set: DocumentSet): Wanted[] =>
  [...set.jobs.filter(({ failure }) => !failure), ...set.documents.filter(({ status }) => status === 'ready')].map(
    item => ({ set, item }),
  )

const liveSets = (call: Call): DocumentSet[] => allDocumentSets(call).filter(({ expired }) => !expired)

/** Among other kinds, common words alone match nothing even as a phrase. */
export const openDocuments: Open = (call, query, named) =>
  openVersions(
    call,
    queryWords(query).length > 0 ? query : '',
    (named ? [documentSetOf(call, named)] : liveSets(call)).flatMap(currentIn),
  )
