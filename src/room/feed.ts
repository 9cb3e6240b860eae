import { type Readable, Series } from '../state/series.ts'
import type { State } from '../state/state.ts'
import type { Admitted } from './kind.ts'

/** Something that happened in a room, as its activity feed shows it. */
export interface FeedEvent {
  kind: string
  at: number
  /** A participant id. */
  author: string
  /** A few short fields, named as in tool results. */
  about: Record<string, unknown>
  /** Other participants on whose timelines it belongs. */
  concerns?: string[]
}

export const feed = new Series<FeedEvent>('feed')

/** For each participant, one mark in every page of the feed that has an event of theirs. It spares a write a second copy. */
const visits = new Series<true>('feed-visits')
const lastVisited = (): Map<string, string> => new Map()

function visit(state: State, participant: string, page: string, arrival: number): void {
  const last = state.cache(lastVisited)
  if (last.get(participant) === page) return
  last.set(participant, page)
  visits.of(participant).append(state, arrival, true)
}

/** For a filer. An entry makes at most one event. */
export function recordEvent(
  state: State,
  { arrival, entry, author }: Admitted,
  kind: string,
  about: FeedEvent['about'] = {},
  concerned?: readonly string[],
): void {
  const event: FeedEvent = { kind, at: entry.at, author: author.id, about }
  const others = concerned && [...new Set(concerned)].filter(id => id !== author.id)
  if (others?.length) event.concerns = others
  const page = feed.append(state, arrival, event)
  visit(state, author.id, page, arrival)
  for (const id of others ?? []) visit(state, id, page, arrival)
}

/** The events that a participant made or that concern them. Only the pages that have one are loaded. */
export function timelineOf(participant: string): Readable<FeedEvent> {
  const marks = visits.of(participant)
  const isTheirs = ({ author, concerns }: FeedEvent): boolean =>
    author === participant || concerns?.includes(participant) === true
  // A restart marks a page again, so each walk keeps its place.
  return {
    *after(state, arrival) {
      let reached = arrival
      function* starts(): Generator<number> {
        yield arrival
        for (const [mark] of marks.after(state, arrival)) if (mark > reached) yield mark
      }
      for (const start of starts()) {
        for (const numbered of feed.around(state, start)) {
          if (numbered[0] > reached && isTheirs(numbered[1])) yield numbered
          reached = Math.max(reached, numbered[0])
        }
      }
    },
    *before(state, arrival = 2 ** 48 - 1) {
      let reached = arrival
      for (const [mark] of marks.before(state, arrival)) {
        for (const numbered of mark < reached ? feed.around(state, mark).reverse() : []) {
          if (numbered[0] < reached && isTheirs(numbered[1])) yield numbered
          reached = Math.min(reached, numbered[0])
        }
      }
    },
  }
}
