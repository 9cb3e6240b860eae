import { SECOND } from '../base/clock.ts'
import { firstOf } from '../base/iterables.ts'
import { type Numbered, type Readable, Series } from '../state/series.ts'
import type { State } from '../state/state.ts'
import { Table } from '../state/table.ts'
import { ordinal } from '../store/store.ts'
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

const STRETCH = 128

/** For each participant, the start of every stretch of arrivals that has an event of theirs. It spares a write a second copy. */
const visits = new Table<number>('feed-visits', { kept: true })
const lastVisited = (): Map<string, number> => new Map()

function visit(state: State, participant: string, arrival: number): void {
  const start = arrival - (arrival % STRETCH)
  const last = state.cache(lastVisited)
  if (last.get(participant) === start) return
  last.set(participant, start)
  visits.of(participant).set(state, ordinal(start), start)
}

/** For each second, the start of every stretch that has an event of that second. Logs arrive one after another, not by time. */
const moments = new Table<[second: number, start: number]>('feed-moments', { kept: true })
const lastMoment = (): { second?: number; start?: number } => ({})

const secondOf = (at: number): number => Math.floor(at / SECOND)

function noteMoment(state: State, at: number, arrival: number): void {
  const [second, start, last] = [secondOf(at), arrival - (arrival % STRETCH), state.cache(lastMoment)]
  if (last.second === second && last.start === start) return
  Object.assign(last, { second, start })
  moments.set(state, ordinal(second) + ordinal(start), [second, start])
}

/** Latest first by the second in which each was written, and within a second by arrival. */
export function* feedByTime(state: State, before?: [second: number, arrival: number]): Generator<Numbered<FeedEvent>> {
  const read = new Map<number, Numbered<FeedEvent>[]>()
  for (const [, [second, start]] of moments.entries(state, { before: before?.map(ordinal).join(''), reverse: true })) {
    const stretch = read.get(start) ?? [...firstOf(feed.before(state, start + STRETCH), STRETCH)]
    read.set(start, stretch)
    const end = before?.[0] === second ? before[1] : Infinity
    yield* stretch.filter(([arrival, { at }]) => arrival >= start && arrival < end && secondOf(at) === second)
  }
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
  feed.append(state, arrival, event)
  noteMoment(state, entry.at, arrival)
  visit(state, author.id, arrival)
  for (const id of others ?? []) visit(state, id, arrival)
}

/** The events that a participant made or that concern them. Only the stretches that have one are read. */
export function timelineOf(participant: string): Readable<FeedEvent> {
  const starts = visits.of(participant)
  const isTheirs = ({ author, concerns }: FeedEvent): boolean =>
    author === participant || concerns?.includes(participant) === true
  return {
    *after(state, arrival) {
      const after = arrival < STRETCH ? undefined : ordinal(arrival - STRETCH)
      for (const [, start] of starts.entries(state, { after })) {
        for (const numbered of feed.after(state, Math.max(arrival, start - 1))) {
          if (numbered[0] >= start + STRETCH) break
          if (isTheirs(numbered[1])) yield numbered
        }
      }
    },
    *before(state, arrival = 2 ** 48 - 1) {
      for (const [, start] of starts.entries(state, { before: ordinal(arrival), reverse: true })) {
        for (const numbered of feed.before(state, Math.min(arrival, start + STRETCH))) {
          if (numbered[0] < start) break
          if (isTheirs(numbered[1])) yield numbered
        }
      }
    },
  }
}
