import type { Call } from '../host/call.ts'
import { defineService } from '../host/feature.ts'
import type { Host } from '../host/host.ts'
import { credit } from '../host/origin.ts'
import { nameOf } from '../host/participants.ts'
import type { Room } from '../room/room.ts'
import { secretByShape } from '../secrets/patterns.ts'
import type { Corpus, Found, Searched } from './find.ts'
import { indexOf } from './index.ts'
import type { Source, Text } from './source.ts'

export const KINDS = ['memory', 'message', 'document', 'note', 'task'] as const
export type Kind = (typeof KINDS)[number]

/** What a hit is a part of. */
export interface Whole {
  ref: string
  text: string
  by: string
  title?: string
  /** What the dashboard opens it by, if that is not its `ref`. */
  place?: string[]
}

/** A scope whose hits the `search` tool can show. */
export interface Shown extends Searched {
  kind: Kind
  /** Null for private memory. */
  roomId: string | null
  /** Undefined if it has gone since the index was asked. `text` is the whole, of which the best passage is shown. */
  show(hit: Found<Shown>): Whole | undefined
}

export interface Opened<Within extends Shown = Shown> extends Corpus<Within> {
  notSearched?: { name: string; reason: string }[]
  /** What the caller may have meant, given whether anything was found. */
  hint?(found: boolean): string | undefined
}

/** Resolves once the index covers what the caller may search: one room, or with none all. */
export type Open = (call: Call, query: string, named?: Room) => Promise<Opened>

export const kindsOf = defineService(() => new Map<Kind, Open>())

/** The kinds that are asked for, or with none all. */
export async function openKinds(call: Call, query: string, kinds: readonly Kind[], named?: Room): Promise<Opened[]> {
  const corpora: Opened[] = []
  for (const kind of KINDS) {
    const open = kinds.length === 0 || kinds.includes(kind) ? kindsOf(call.host).get(kind) : undefined
    if (open) corpora.push(await open(call, query, named))
  }
  return corpora
}

export type RoomScope = Shown & { room: Room }

/** For a source whose items have one text each, are named by their ids, and are seen by all who are in the room. */
export async function openSource(call: Call, kind: Kind, source: Source, named?: Room): Promise<Opened<RoomScope>> {
  const index = indexOf(call.host)
  const rooms = (): Room[] => (named ? [named] : call.rooms())
  for (const room of rooms()) await index.cover(room, source)
  function scopeOf(room: Room): RoomScope {
    const read = (id: string): Text | undefined => [...(source.read(room, id, call.host)?.texts() ?? [])][0]
    const wholeOf = ({ title, body }: Text): string => [title, body].filter(Boolean).join(': ')
    return {
      kind,
      room,
      roomId: room.id,
      collection: index.collection(room, source),
      shows: () => true,
      wording(id) {
        const text = read(id)
        // A person may have let a key past the guard, and the endpoint may be another machine.
        return text && !secretByShape(wholeOf(text)) ? wholeOf(text) : undefined
      },
      show({ id }) {
        const text = read(id)
        if (!text) return undefined
        const by = credit(nameOf(room, text.author ?? ''), text.origin)
        return { ref: id, text: text.title === id ? text.body : wholeOf(text), by, title: text.title }
      },
    }
  }
  return { scopes: () => rooms().map(scopeOf) }
}

/** Has the source indexed, and searched by the `search` tool. Call it as the feature starts. */
export function addKind(host: Host, kind: Kind, source: Source, open?: Open): void {
  indexOf(host).add(source)
  kindsOf(host).set(kind, open ?? ((call, _query, named) => openSource(call, kind, source, named)))
}
