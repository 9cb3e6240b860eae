import { vi } from 'vitest'
import { State } from '../../src/state/state.ts'

/** The bytes of rows that all daemons read and set while the action ran, in the tables whose names match. */
export async function rowBytes(action, tables = /./) {
  let bytes = 0
  const count = (table, key, cell) => {
    if (tables.test(table)) bytes += key.length + (cell?.length ?? 0)
    return cell
  }
  const { get, set, scan } = State.prototype
  Object.assign(State.prototype, {
    get(table, key) {
      return count(table, key, get.call(this, table, key))
    },
    set(table, key, cell) {
      set.call(this, table, key, count(table, key, cell))
    },
    *scan(table, range) {
      for (const [key, cell] of scan.call(this, table, range)) yield [key, count(table, key, cell)]
    },
  })
  try {
    await action()
    return bytes
  } finally {
    Object.assign(State.prototype, { get, set, scan })
  }
}

/** The most rows that were read, during the action, between two of the device's timers being set. */
export async function mostReadsInATurn({ host }, action) {
  const spies = [vi.spyOn(State.prototype, 'get'), vi.spyOn(host.env.clock, 'after')]
  try {
    await action()
    const [reads, timers] = spies.map(({ mock }) => mock.invocationCallOrder)
    const counts = new Map()
    for (const turn of reads.map(read => timers.findLast(timer => timer < read)))
      counts.set(turn, (counts.get(turn) ?? 0) + 1)
    return Math.max(...counts.values())
  } finally {
    for (const spy of spies) spy.mockRestore()
  }
}

/** The arguments of each call that the action made to the method. */
export async function callsOf(object, method, action) {
  const spy = vi.spyOn(object, method)
  try {
    await action()
    return spy.mock.calls
  } finally {
    spy.mockRestore()
  }
}

export const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))
