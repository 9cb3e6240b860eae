import { z } from 'zod'
import { Signal } from '../../base/signal.ts'
import type { Host } from '../../host/host.ts'
import { personLabel } from '../../host/names.ts'
import type { Room } from '../../room/room.ts'
import type { Channel } from '../../sync/channels.ts'
import type { Session } from '../../sync/session.ts'
import { TEXT } from './change.ts'
import { MAX_NAME } from './edits.ts'

const MAX_STATE_CHARS = 4096
const MAX_CURSORS_A_PEER = 32
/** Editors write the name on these in white, so each has a contrast of at least 4.5 with that. */
const COLOURS = ['#c2410c', '#237032', '#1864ab', '#9c36b5', '#c2255c', '#0b7285', '#92590a', '#5f3dc4']

/** One Yjs client's awareness: `state` is its JSON, and `null` when it has gone. */
const cursorSchema = z.object({ client: z.int().min(0), clock: z.int().min(0), state: z.string().max(MAX_STATE_CHARS) })
export type Cursor = z.infer<typeof cursorSchema>

const channel: Channel<{ name: string; cursor: Cursor }> = {
  name: 'note.cursor',
  request: z.object({ name: z.string().max(MAX_NAME), cursor: cursorSchema }),
}

const position = z.object({
  type: z.null().optional(),
  tname: z.literal(TEXT).nullish(),
  item: z.object({ client: z.int().min(0), clock: z.int().min(0) }).nullish(),
  assoc: z.int().optional(),
})
const range = z
  .object({ anchor: position, head: position })
  .refine(({ anchor, head }) => [anchor, head].every(({ tname, item }) => tname || item))
  .nullish()
  .catch(null)
const awareness = z.object({ cursor: range, selection: range }).nullable()

/** Editors put a name and a colour straight into the page, so both come from the roster and not from the peer. */
function vouched(room: Room, { card }: Session, state: string): string {
  const parsed = awareness.parse(JSON.parse(state))
  if (!parsed || !card) return 'null'
  const color = COLOURS[Number.parseInt(card.person.slice(0, 2), 16) % COLOURS.length]
  const user = { name: personLabel(room, card.person), color, colorLight: `${color}33` }
  return JSON.stringify({ ...parsed, user })
}

/** Who has one note open, here and on connected machines. An owner is a local connection, or a peer's session. */
export class Cursors {
  readonly moved = new Signal<[Cursor]>()
  readonly #held = new Map<number, { cursor: Cursor; owner: object; local: boolean }>()
  editors = 0

  constructor(
    private readonly host: Host,
    readonly room: Room,
    readonly name: string,
  ) {}

  all(): Cursor[] {
    return Array.from(this.#held.values(), ({ cursor }) => cursor)
  }

  /** A client repeats what it hears of others, so a connection speaks only for the first client that it names. */
  setLocal(owner: object, cursor: Cursor): void {
    const known = this.#held.get(cursor.client)
    if (known ? known.owner !== owner : this.#countOf(owner) > 0 || cursor.state === 'null') return
    this.#set(owner, cursor, true)
  }

  setRemote(session: Session, cursor: Cursor): void {
    const known = this.#held.get(cursor.client)
    if (known ? known.owner !== session : this.#countOf(session) >= MAX_CURSORS_A_PEER) return
    const state = vouched(this.room, session, cursor.state)
    if (!known && state === 'null') return
    this.#set(session, { ...cursor, state }, false)
    // A newcomer has missed where our editors are.
    if (!known) for (const held of this.#held.values()) if (held.local) this.#tell(session, held.cursor)
  }

  remove(owner: object): void {
    for (const held of [...this.#held.values()])
      if (held.owner === owner) this.#set(owner, { ...held.cursor, state: 'null' }, held.local)
  }

  #set(owner: object, cursor: Cursor, local: boolean): void {
    if (cursor.state === 'null') this.#held.delete(cursor.client)
    else this.#held.set(cursor.client, { cursor, owner, local })
    this.moved.emit(cursor)
    if (local) for (const session of this.host.sync.peers(this.room)) this.#tell(session, cursor)
  }

  #tell(session: Session, cursor: Cursor): void {
    const state = cursor.state.length > MAX_STATE_CHARS ? '{}' : cursor.state
    this.host.sync.channels.tell(session, channel, { name: this.name, cursor: { ...cursor, state } })
  }

  #countOf(owner: object): number {
    return [...this.#held.values()].filter(held => held.owner === owner).length
  }
}

function watchedNotes(host: Host): Map<string, Cursors> {
  const watched = new Map<string, Cursors>()
  host.sync.channels.serve(channel, (session, { name, cursor }) =>
    watched.get(session.room.id + name)?.setRemote(session, cursor),
  )
  host.sync.ended.on(session => {
    for (const cursors of watched.values()) cursors.remove(session)
  })
  return watched
}

/** Cursors are kept only for a note that an editor on this machine has open. */
export function watchCursors(host: Host, room: Room, name: string): { cursors: Cursors; release(): void } {
  const watched = host.service(watchedNotes)
  const cursors = watched.get(room.id + name) ?? new Cursors(host, room, name)
  watched.set(room.id + name, cursors)
  cursors.editors++
  return { cursors, release: () => void (--cursors.editors === 0 && watched.delete(room.id + name)) }
}
