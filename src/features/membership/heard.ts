import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'

/** How far this daemon has got with an act. */
export interface Heard {
  /** When it first heard, by its own clock. */
  since: number
  done: boolean
}

/** By the id of the authority entry. */
export const heardOf = (room: Room): Records<Heard> => room.records('heard')

/** The key for hearing that an act is void. */
export const voidingOf = (id: string): string => `void:${id}`

/** What was decided before this device came is history, and asks nothing of it. */
export async function startHearing(room: Room): Promise<void> {
  const { acts, voided } = room.charter
  const keys = [...acts.map(({ entry }) => entry.id), ...Array.from(voided.keys(), voidingOf)]
  await Promise.all(keys.map(key => heardOf(room).set(key, { since: 0, done: true })))
}

export async function firstHeard(room: Room, id: string, now: number): Promise<number> {
  const known = heardOf(room).get(id)
  if (!known) await heardOf(room).set(id, { since: now, done: false })
  return known?.since ?? now
}
