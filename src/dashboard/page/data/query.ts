import { useEffect, useMemo, useState } from 'preact/hooks'
import { call, type Failure, type Input, type Offered, type Result } from './api.ts'
import { pulse } from './pulse.ts'

/** However busy the room, one view asks the daemon no more often than this. */
const REST_MS = 250

export interface Query<Data> {
  data?: Data
  error?: Failure
  refresh(): void
}

function revisionOf(room_id?: string): string {
  const { connection, revision, rooms } = pulse.value
  return `${connection} ${room_id ? rooms.find(room => room.room_id === room_id)?.revision : revision}`
}

/**
 * Runs `load` now, and again whenever the room (or without one, anything) has changed, one run at a time. It is given
 * its last result. A new `key` starts afresh.
 */
export function useLive<Data>(
  key: string,
  room_id: string | undefined,
  load: (last?: Data) => Promise<Data>,
): Query<Data> {
  const [, redraw] = useState({})
  const query = useMemo((): Query<Data> & { load: typeof load } => ({ load, refresh() {} }), [key])
  query.load = load
  useEffect(() => {
    let [running, wanted, ended, seen] = [false, false, false, revisionOf(room_id)]
    query.refresh = async () => {
      wanted = true
      if (running) return
      running = true
      while (wanted && !ended) {
        wanted = false
        try {
          Object.assign(query, { data: await query.load(query.data), error: undefined })
        } catch (error) {
          query.error = error as Failure
        }
        redraw({})
        await new Promise(resolve => setTimeout(resolve, REST_MS))
      }
      running = false
    }
    query.refresh()
    const stop = pulse.on(() => {
      if (seen !== revisionOf(room_id)) query.refresh()
      seen = revisionOf(room_id)
    })
    return () => {
      ended = true
      stop()
    }
  }, [query, room_id])
  return query
}

/** One operation's result, kept current. */
export const useQuery = <Name extends Offered>(
  name: Name,
  input: Input<Name>,
  room_id: string | undefined = (input as { room_id?: string }).room_id,
): Query<Result<Name>> => useLive(name + JSON.stringify(input), room_id, () => call(name, input) as Promise<never>)

/** Calls `tick` at an interval, for what changes without any entry: a countdown, or work on this machine. */
export function useEvery(ms: number | false, tick: () => void): void {
  useEffect(() => {
    const timer = ms === false ? undefined : setInterval(tick, ms)
    return () => clearInterval(timer)
  }, [ms, tick])
}

/** The value, once it has stopped changing. */
export function useSettled<Value>(value: Value, ms: number = 200): Value {
  const [settled, settle] = useState(value)
  useEffect(() => {
    const timer = setTimeout(() => settle(value), ms)
    return () => clearTimeout(timer)
  }, [value, ms])
  return settled
}
