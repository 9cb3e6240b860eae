import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { RoomdError } from '../../base/errors.ts'
import { groupBy } from '../../base/groups.ts'
import { either } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { confirm, participantName, roomId } from '../../host/fields.ts'
import { unconfirmed } from '../../host/guards.ts'
import { defineAction } from '../../host/operation.ts'
import { showAuthor } from '../../host/participants.ts'
import { oneLine, paragraphs, plural, sentences } from '../../host/text.ts'
import type { Draft } from '../../log/entry.ts'
import { actKind } from '../../room/core-kinds.ts'
import { purgeDrafts } from '../../room/purges.ts'
import type { Room } from '../../room/room.ts'
import { workflowNamed } from '../abandon/index.ts'
import { documentKind, documentsOf, updateSummaries } from '../documents/index.ts'
import { noteName } from '../notes/index.ts'
import { entityPath, memoryKey } from '../paths/index.ts'
import { attachment, document, message, note, task, versions, workflow } from './by-name.ts'
import { entriesSaying, type Search } from './by-text.ts'
import { type Target, withinReach } from './targets.ts'

/** Shorter text is no secret, and would match much that was not meant. */
const SHORTEST_TEXT = 4
const MOST_AUTHORS = 20
const UPGRADE_WAIT_SECONDS = 2

const anyId = z.string().min(1).max(256).optional()
const selectors = {
  text: z.string().min(SHORTEST_TEXT).max(16_384).optional().describe('Erase this wherever it was shared.'),
  message_id: anyId,
  key: memoryKey.optional(),
  attachment_id: anyId,
  document_id: anyId,
  note: noteName.optional(),
  task_id: anyId,
  request_id: anyId,
  negotiation_id: anyId,
  consultation_id: anyId,
}
const input = z.object({
  room_id: roomId,
  ...selectors,
  entity_path: entityPath.optional(),
  version: z.int().min(1).optional().describe('Only this version of the key.'),
  requester: participantName.optional(),
  confirm,
})
type Input = z.infer<typeof input>

const output = z.object({
  purged: z.number(),
  waiting: z.number().optional().describe("Entries that go only once the owner's daemon has heard of this."),
  left: z.number().optional().describe("Other people's entries, which they or the owner must purge."),
  warning: z.string().optional(),
})

/** By the kind of entry, or by the part of its name before the dot. */
const NOUNS: Readonly<Record<string, [one: string, many?: string]>> = {
  message: ['message'],
  memory: ['memory version'],
  outcome: ['reported outcome'],
  attachment: ['attachment with its file', 'attachments with their files'],
  document: ['document version with its files and summary', 'document versions with their files and summaries'],
  note: ['note edit'],
  task: ['step of a task', 'steps of tasks'],
  request: ['step of a request', 'steps of requests'],
  negotiation: ['step of a negotiation', 'steps of negotiations'],
  consultation: ['step of a consultation', 'steps of consultations'],
  lock: ['lock reason or note', 'lock reasons or notes'],
  request_write: ['reason for asking to write', 'reasons for asking to write'],
  agent: ['list of capabilities', 'lists of capabilities'],
}

function named(call: Call, room: Room, given: Input): Target[] | Promise<Target[]> {
  const { message_id, entity_path: path, key } = given
  if (message_id) return message(room, message_id)
  if (path !== undefined && key !== undefined) return versions(room, { path, key }, given.version)
  if (given.attachment_id) return attachment(room, given.attachment_id)
  if (given.document_id) return document(call, room, given.document_id)
  if (given.note) return note(room, given.note)
  if (given.task_id) return task(room, given.task_id)
  return workflow(room, ...workflowNamed(room, given))
}

async function find(call: Call, room: Room, given: Input): Promise<Search> {
  const names = Object.keys(selectors) as (keyof typeof selectors)[]
  const halfAddress = (given.key === undefined) !== (given.entity_path === undefined)
  if (halfAddress || names.filter(name => given[name] !== undefined).length !== 1)
    throw new RoomdError(
      'invalid_input',
      either(
        `purge takes exactly one of ${names.join(', ')}. A key needs its entity_path.`,
        'Choose one thing to purge.',
      ),
    )
  if (given.text !== undefined) return entriesSaying(call.host, room, given.text)
  return { targets: await named(call, room, given), unsearched: 0, stays: [] }
}

/** What the purge will not reach. */
function shortfall({ unsearched, stays }: Search, left: number): string {
  return sentences(
    left > 0 && `It leaves ${plural(left, 'entry', 'entries')} by others: ask them or the room's owner to purge too.`,
    unsearched > 0 && `It could not search ${plural(unsearched, 'file')} that this machine does not hold.`,
    stays.length > 0 &&
      `The text is also in a name, key, path or setting, which cannot be erased (${stays.join(', ')}).`,
  )
}

function upgradeNotice(room: Room, signs: boolean): string {
  const owner = oneLine(room.roster.names().get(room.charter.owner) ?? '')
  return sentences(
    'It also upgrades the room: a member whose roomd is too old for this purge stops syncing, and keeps the text, until they upgrade roomd. They lose nothing.',
    !signs &&
      `Only the owner's key can do that, so the text stays until ${owner}'s daemon is up to date and has heard of this.`,
  )
}

function isOwnerPresent({ host }: Call, room: Room): boolean {
  const devices = room.roster.members.get(room.charter.owner)?.devices
  return [...host.delivery.present(room).keys()].some(device => devices?.has(device))
}

function impactOf(targets: readonly Target[]): string {
  const groups = groupBy(targets, ({ kind }) => kind.split('.')[0] as string)
  const what = Array.from(groups, ([kind, { length }]) => plural(length, ...(NOUNS[kind] ?? [kind])))
  return sentences(
    `This erases ${new Intl.ListFormat('en').format(what)} from every member's machine.`,
    targets.some(({ keeps }) => keeps) && 'In a note only the text itself goes, and shows as asterisks.',
    targets.some(({ kind, remains }) => remains && !/^(note|document|agent)$/.test(kind)) &&
      'What was decided or locked stays so, and its words show as "(erased)".',
    'Whoever has read it still knows it, so replace any secret.',
  )
}

export const purge = defineAction({
  name: 'purge',
  description: 'erase a text, or one named thing, everywhere.',
  effect: 'destroy',
  input,
  output,
  cli: {
    commands: ['purge'],
    summary: "Erase something that was shared from every member's machine",
    flags: {
      message_id: 'message',
      entity_path: 'path',
      version: 'only-version',
      attachment_id: 'attachment',
      document_id: 'document',
      task_id: 'task',
    },
    examples: [
      'purge --text hunter2-staging --confirm',
      'purge --message 5d0c… --confirm',
      'purge --path shop/checkout --key staging --only-version 1 --confirm',
      'purge --note plan --confirm',
    ],
  },
  async run(call, given) {
    const room = call.room(given.room_id)
    const found = await find(call, room, given)
    const targets = await withinReach(room, found.targets)
    const left = found.targets.length - targets.length
    if (targets.length === 0 && left > 0)
      throw new RoomdError(
        'owner_only',
        "Only its author or the room's owner can purge that, or an admin if an ordinary member wrote it. Ask one of them.",
      )
    const missed = shortfall(found, left)
    if (targets.length === 0) return { purged: 0, ...(missed && { warning: missed }) }

    const closed = isClosed(room.charter)
    const plain = targets.filter(({ remains }) => !closed && !remains)
    const newer = targets.filter(({ remains }) => closed || remains)
    const lacksUpgrade = (): boolean => newer.length > 0 && !room.charter.upgrades.has('erasure')
    const signs = room.holdsOwnersKey
    const upgrading = lacksUpgrade() && upgradeNotice(room, signs)
    if (!given.confirm) {
      throw unconfirmed(sentences(impactOf(targets), missed, upgrading), {
        count: targets.length,
        authors: [...new Set(targets.map(({ author }) => showAuthor(room, author).name))].slice(0, MOST_AUTHORS),
        ...(upgrading && { upgrades_room: true }),
      })
    }

    const documents = documentsOf(room).filter(({ ref }) =>
      targets.some(target => target.kind === documentKind.name && target.ref.id === ref.id),
    )
    if (signs) await call.write(room, () => (lacksUpgrade() ? actKind('auth.upgrade').draft({ to: 'erasure' }) : []))
    const drafts: Draft[] = [
      ...targets.flatMap(({ keeps }) => keeps ?? []),
      ...purgeDrafts(plain),
      ...purgeDrafts(newer, { upgraded: true }),
    ]
    await call.write(room, drafts)
    if (lacksUpgrade() && isOwnerPresent(call, room))
      await call.wait(() => !lacksUpgrade(), [room.changed], UPGRADE_WAIT_SECONDS)
    const waiting = lacksUpgrade() ? newer.length : 0
    if (waiting === 0 && !closed && room.me?.role !== 'viewer')
      for (const erased of documents) await updateSummaries(call, room, erased)
    const warning = sentences(missed, waiting > 0 && upgrading)
    return {
      purged: targets.length - waiting,
      ...(waiting > 0 && { waiting }),
      ...(left > 0 && { left }),
      ...(warning && { warning }),
    }
  },
  show: ({ purged, waiting, warning }) =>
    paragraphs(
      purged > 0 && `Purged ${plural(purged, 'entry', 'entries')}.`,
      waiting
        ? `Not erased yet: ${plural(waiting, 'entry', 'entries')}.`
        : purged === 0 && 'There was nothing to purge.',
      warning,
    ),
})
