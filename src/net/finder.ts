import type { Contact } from '../authority/link-text.ts'
import type { Room } from '../room/room.ts'

/** One place where a room's devices are looked for. With neither an answer nor a failure, the search goes on. */
export interface Search {
  place: string
  answered: boolean
  /** More answers may follow the first. */
  partial?: boolean
  failure?: string
}

/** Finds devices that are online now. What it finds is unproven: only a session shows who is a member. */
export interface Finder {
  found(room: Room): Contact[]
  searches(room: Room): Search[]
  /** Looks again now: for one room, or for all because the network has changed. */
  hurry(room?: Room): void
  stop(): unknown
}
