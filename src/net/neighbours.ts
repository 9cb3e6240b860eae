import { compareText, type DeviceId } from '../base/ids.ts'

/** With up to this many other devices, a daemon connects to them all. */
export const FULL_MESH = 12
const STRIDES = [1, 2, 4, 8, 16, 32]

/**
 * The devices to keep sessions with. They stand in a ring by id, and each takes the next one that answers, which keeps
 * all that are online connected, and some at doubling strides, which keeps every path short.
 */
export function neighbours(
  own: DeviceId,
  others: readonly DeviceId[],
  hasFailed: (device: DeviceId) => boolean,
): Set<DeviceId> {
  if (others.length <= FULL_MESH) return new Set(others)
  const sorted = others.toSorted(compareText)
  const ring = [...sorted.filter(device => device > own), ...sorted.filter(device => device < own)]
  const chosen = new Set<DeviceId>()
  for (const stride of STRIDES) {
    for (const device of ring.slice(stride - 1)) {
      chosen.add(device)
      if (!hasFailed(device)) break
    }
  }
  return chosen
}
