import os from 'node:os'
import { type Cancel, type Clock, SECOND } from '../base/clock.ts'

const LOOK_EVERY = 2 * SECOND
/** A timer that is this late by the wall clock was stopped while the machine slept. */
const SLEPT = 8 * SECOND

const interfaces = (): string =>
  String(Object.values(os.networkInterfaces()).flatMap(entries => entries?.map(({ address }) => address) ?? []))

/** Reports that the machine has woken or changed network. No system tells Node of either, so it looks. */
export function watchSurroundings(clock: Clock, changed: () => void): Cancel {
  let last = { at: clock.now(), interfaces: interfaces() }
  const timer = setInterval(() => {
    const before = last
    last = { at: clock.now(), interfaces: interfaces() }
    if (last.at - before.at > SLEPT || last.interfaces !== before.interfaces) changed()
  }, LOOK_EVERY).unref()
  return () => clearInterval(timer)
}
