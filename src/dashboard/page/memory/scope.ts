import { createContext } from 'preact'
import { useContext, useEffect } from 'preact/hooks'
import type { Input, Result } from '../data/api.ts'
import { type Query, useQuery } from '../data/query.ts'

/** What the daemon takes in place of a room's id. */
export const PRIVATE = 'private'

/** Whose memory is on show: one room's own, or the person's private memory. Never both. */
export interface Scope {
  room_id: string
  writable: boolean
  /** None in private memory, where any path will do. */
  topics?: readonly string[]
  /** The folder that its findings are compared with. */
  clone?: string
  href(...words: string[]): string
}

export const ScopeContext = createContext<Scope | undefined>(undefined)
export const useScope = (): Scope => useContext(ScopeContext) as Scope

/** Kept current. Files change with no word from the daemon, so it is also read again when the person comes back to the page. */
export function useMemory<Name extends 'dashboard_memory' | 'dashboard_search' | 'memory_read'>(
  { room_id }: Scope,
  name: Name,
  input: Omit<Input<Name>, 'room_id'>,
): Query<Result<Name>> {
  const query = useQuery(name, { ...input, room_id } as Input<Name>, room_id === PRIVATE ? '' : room_id)
  useEffect(() => {
    const refresh = (): void => query.refresh()
    addEventListener('focus', refresh)
    return () => removeEventListener('focus', refresh)
  }, [query])
  return query
}
