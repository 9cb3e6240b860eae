import { getHeapStatistics } from 'node:v8'

const MIB = 2 ** 20
/** The caches count their contents, which take up to two and a half times as much of the heap. Full, they fit in this one. */
const ROOMY_HEAP = 512 * MIB

/** The bytes that a cache may hold: so many MiB, or its share of a heap that was made small. */
export const cacheSize = (mib: number): number =>
  mib * MIB * Math.min(1, getHeapStatistics().heap_size_limit / ROOMY_HEAP)
