import { cacheSize } from '../base/cache-size.ts'
import type { Chunks } from './chunks.ts'

export interface Cached {
  readonly chunks: Chunks
  /** It was read since the cache last looked. */
  used: boolean
  /** Frees its rows, unless they are stored nowhere else. */
  close(): void
  /** Turns its changes into chunks. */
  write(): void
}

/** Pages with the bytes that each holds, oldest first. */
class Weighed extends Map<Cached, number> {
  total = 0

  weigh(page: Cached, bytes: number): void {
    this.total += bytes - (this.get(page) ?? 0)
    if (bytes > 0) this.set(page, bytes)
    else this.delete(page)
  }
}

/** The memory that the pages of all of a daemon's rooms share. */
export class PageCache {
  readonly open = new Weighed()
  readonly unsaved = new Weighed()
  #writing?: Promise<unknown>

  constructor(private readonly limits = { open: cacheSize(24), unsaved: cacheSize(16) }) {}

  /** Writes none of these pages from now on, so that their chunks are free for another state to take over. */
  abandon(chunks: Chunks): void {
    for (const page of this.unsaved.keys()) if (page.chunks === chunks) this.unsaved.weigh(page, 0)
  }

  /** Closes the pages that were used least recently, to make room for one more. */
  trim(): void {
    for (const [page, bytes] of this.open) {
      if (this.open.total <= this.limits.open) return
      if (!page.used) page.close()
      else {
        page.used = false
        this.open.delete(page)
        this.open.set(page, bytes)
      }
    }
  }

  /**
   * Writes out the oldest changes if there are too many. What the disk does not take stays in memory. It gives the
   * write before this one, which a caller waits for so as not to outrun the disk.
   */
  relieve(): Promise<unknown> | undefined {
    if (this.unsaved.total <= this.limits.unsaved) return undefined
    const written = new Set<Chunks>()
    for (const page of this.unsaved.keys()) {
      if (this.unsaved.total <= 0.97 * this.limits.unsaved) break
      page.write()
      written.add(page.chunks)
    }
    this.trim()
    const before = this.#writing
    this.#writing = Promise.allSettled([...written].map(chunks => chunks.write()))
    return before
  }
}
