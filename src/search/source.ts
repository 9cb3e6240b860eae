import type { Host } from '../host/host.ts'
import type { AnyKind } from '../room/kind.ts'
import type { Touch } from '../room/ledger.ts'
import type { Room } from '../room/room.ts'
import type { State } from '../state/state.ts'

/** What a search ranks. */
export interface Text {
  /** A search is narrowed by this, such as an entity path. */
  group: string
  /** Of equal matches, the latest comes first. */
  at: number
  /** A participant id. A query that names this author favours the text. */
  author?: string
  /** Who first wrote it, if its author copied it here. */
  origin?: { name: string }
  body: string
  /** A word in the title counts for more than one in the body, and one in the path for less. */
  title?: string
  path?: string
  /** Questions that it answers. Their words count for more than the body's too. */
  answers?: readonly string[]
  /** More terms that a query may require, and that count for nothing. */
  tags?: Iterable<string>
}

/** One thing to search, such as a memory key or a document. */
export interface Item {
  /** Differs whenever the texts do. It must hold none of their words. */
  readonly stamp: string
  /** It may change with no entry of its own, and so is looked at again at every update. */
  provisional?: boolean
  texts(): Iterable<Text>
}

/** How a text's length counts against it. */
export interface Lengths {
  /** It is fixed, so that a weight can be stored and is the same on every replica. */
  usualWords: number
  /** BM25's b. */
  effect: number
}

/** One kind of text in a room. A feature registers it with `addKind`. */
export interface Source {
  name: string
  lengths: Lengths
  /** The entries that change its items. A kind belongs to one source at most, and is marked `searched`. */
  kinds: readonly Pick<AnyKind, 'name' | 'searched'>[]
  /** Which item such an entry is about. An id stays on the disk when its text is erased. */
  idOf(entry: Touch): string
  /** Every id that comes after this one, in an order that is quick to read. */
  ids(state: State, after?: string): Iterable<string>
  /** Undefined erases all that the item has ever held. */
  read(room: Room, id: string, host: Host): Item | undefined
}
