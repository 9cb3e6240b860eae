import { z } from 'zod'
import { nextTurn } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { participantOf } from '../../host/participants.ts'
import { oneLine, plural } from '../../host/text.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { secretIn } from '../../secrets/guard.ts'
import type { Records } from '../../store/records.ts'
import {
  copyInto,
  copyOf,
  hasValue,
  historyOf,
  type KeyCopies,
  keptFrom,
  memoryRows,
  subjectsIn,
  tellAllHeldBack,
  type Version,
} from '../memory/index.ts'
import { type Address, addressOf, covers, isSharedWith, type Span, subjectOf, type Topic } from '../paths/index.ts'

const MOST_NAMED = 50
const KEYS_AT_ONCE = 64
const CONFIRM = either('Confirm it to go ahead.')

/** The paths whose history is shared. */
export interface Extent<One extends Span = Span> {
  spans: readonly One[]
  /** What the room had already. Private memory there is older than the room's, and must not replace it. */
  except?: readonly Span[]
  /** Further keys, without their history, and each only while it is at that version. */
  latest?: readonly (readonly [subject: string, version: number])[]
}

/** The person's private keys that have a value, each with its versions, newest first. */
async function* privateKeys(
  { host }: Call,
  { spans, except = [], latest = [] }: Extent,
): AsyncGenerator<[Address, Version[]]> {
  const { state } = host.privateRoom
  for (const [subject, version] of latest) {
    const row = memoryRows.get(state, subject)
    if (row?.count === version && hasValue(row.head)) yield [addressOf(subject), [row.head]]
  }
  let looked = 0
  for (const subject of subjectsIn(host.privateRoom, spans)) {
    if (++looked % KEYS_AT_ONCE === 0) await nextTurn(host.env.clock)
    if (except.some(span => covers(span, addressOf(subject).path))) continue
    const versions = [...historyOf(state, subject)]
    if (hasValue(versions[0])) yield [addressOf(subject), versions]
  }
}

function sourceRoomName({ host }: Call, { source, origin }: Version): string {
  const name = source && host.rooms.get(source.room)?.authority.charter?.name
  return oneLine(name ?? origin?.from ?? '', 64)
}

/** Throws unless there is nothing under the paths to share, and so nobody to lock out. */
export async function warnOfSharing(call: Call, extent: Extent<Topic>, room?: Room): Promise<void> {
  const { privateRoom, identity } = call.host
  const counts = { memories: 0, versions: 0 }
  const [writers, sources] = [new Set<string>(), new Set<string>()]
  for await (const [, versions] of privateKeys(call, extent)) {
    counts.memories++
    counts.versions += versions.length
    for (const version of versions) {
      if (!version.origin) writers.add(version.author)
      if (keptFrom(version, room) === 'another room') sources.add(sourceRoomName(call, version))
    }
  }
  if (counts.memories === 0) return
  const outside = [...writers]
    .filter(id => id !== call.author.id && !(room && participantOf(room, id)))
    .flatMap(id => authors.get(privateRoom.state, id)?.agent || [])
  const agents = [...new Set(outside)].filter(name => name !== identity.name).sort()
  const from_rooms = [...sources].slice(0, MOST_NAMED)
  const details = { topics: extent.spans.map(({ name }) => name), ...counts, agents, from_rooms }
  const others =
    sources.size > 0
      ? ` Some were kept from other rooms, and were written for their members: ${from_rooms.join(', ')}.`
      : ''
  const sharing = `This shares ${plural(counts.memories, 'private memory', 'private memories')}, earlier versions included, with the room's members, now and to come.${others}`
  if (agents.length === 0) throw new RoomdError('confirmation_required', words`${sharing} ${CONFIRM}`, details)
  throw new RoomdError(
    'topic_lockout',
    words`${sharing} These agents write there and are not in the room, so their writes would be refused until they join it: ${agents.join(', ')}. ${CONFIRM}`,
    details,
  )
}

export const sharedOutput = z.object({
  /** How many keys were shared. */
  shared: z.number(),
  kept_private: z.array(z.object({ entity_path: z.string(), key: z.string(), why: z.string() })).optional(),
})
export type SharedHistory = z.infer<typeof sharedOutput>

async function secretAmong(call: Call, { key }: Address, versions: readonly Version[]): Promise<string | undefined> {
  for (const { value } of versions) {
    const kind = await secretIn(call, { what: 'memory', text: `${key}: ${value}` })
    if (kind) return `it seems to hold a secret (${kind}), now or in an earlier version`
  }
  return undefined
}

interface Sharing extends Extent {
  agent: string
  replaces: boolean
  since: number
}

/** By `since`, so that a start can finish what a crash or a stop cut short. */
const unfinished = (room: Room): Records<Sharing> => room.records('sharing')

/**
 * Copies the person's private history under paths that have just been bound to the room. Unless it `replaces`, a key
 * that the room already has is left alone: a newcomer's old notes must not overwrite what the room has settled. Nobody
 * has confirmed such a sharing either, so it leaves out all that was kept from other rooms.
 */
export async function shareHistory(
  call: Call,
  room: Room,
  { since = call.host.env.clock.now(), ...what }: Extent & { replaces: boolean; since?: number },
): Promise<SharedHistory> {
  const sharing = { except: [], ...what, agent: call.agent, since }
  await unfinished(room).set(String(since), sharing)
  try {
    return await copyHistory(call, room, sharing)
  } finally {
    if (!call.host.stopping.aborted) await unfinished(room).set(String(since), undefined)
  }
}

export async function resumeSharing(host: Host, room: Room): Promise<void> {
  for (const [, sharing] of await unfinished(room).all())
    await shareHistory(new Call(host, { agent: sharing.agent, via: 'library' }), room, sharing)
}

async function copyHistory(call: Call, room: Room, { replaces, since, ...extent }: Sharing): Promise<SharedHistory> {
  const { host } = call
  const { privateRoom, env } = host
  const keys: KeyCopies[] = []
  const kept: NonNullable<SharedHistory['kept_private']> = []
  let shared = 0
  for await (const [address, all] of privateKeys(call, extent)) {
    if (keys.length === KEYS_AT_ONCE) await copyInto(env.clock, room, keys.splice(0), since)
    // The topic may have been removed meanwhile.
    if (!isSharedWith(host, room, address.path)) continue
    const versions = all.filter(version => replaces || keptFrom(version, room) !== 'another room')
    const there = memoryRows.get(room.state, subjectOf(address))?.head
    if (there && there.value === all[0]?.value) continue
    const why =
      (there && !replaces && 'the room already has this key') ||
      (versions[0] !== all[0] && 'it was kept from another room') ||
      (await secretAmong(call, address, versions))
    if (why) kept.push({ entity_path: address.path, key: address.key, why })
    else {
      const copies = versions.flatMap(one => copyOf(privateRoom, { ...one, source: undefined }, call.agent) ?? [])
      keys.push({ address, copies: copies.reverse() })
      shared++
    }
  }
  await copyInto(env.clock, room, keys, since)
  await tellAllHeldBack(host, room)
  return { shared, ...(kept.length > 0 && { kept_private: kept }) }
}

export const sharedText = ({ shared = 0, kept_private = [] }: Partial<SharedHistory>): string =>
  [
    ...(shared > 0 ? [`Shared ${plural(shared, 'memory', 'memories')}.`] : []),
    ...kept_private.map(({ entity_path, key, why }) => `Kept "${oneLine(key)}" under ${entity_path} private: ${why}.`),
  ].join('\n')
