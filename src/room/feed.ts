import { Series } from '../state/series.ts'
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
}

export const feed = new Series<FeedEvent>('feed')

/** For a filer. An entry makes at most one event. */
export function recordEvent(state: State, admitted: Admitted, kind: string, about: FeedEvent['about'] = {}): void {
  feed.append(state, admitted.arrival, { kind, at: admitted.entry.at, author: admitted.author.id, about })
}
