import { z } from 'zod'
import { messageOf, RoomdError } from '../../base/errors.ts'
import type { Checkout } from '../../git/checkout.ts'
import { remotesOf } from '../../git/remotes.ts'
import { ROOM_FILE, type RoomFile, readRoomFile, writeRoomFile } from '../../git/room-file.ts'
import type { Call } from '../../host/call.ts'
import { confirm, line, roomId } from '../../host/fields.ts'
import { assertOpen, governedOpenRoom } from '../../host/guards.ts'
import { roomInUse } from '../../host/moves.ts'
import { defineLocal } from '../../host/operation.ts'
import { fields, oneLine, paragraphs, shortId } from '../../host/text.ts'
import { tiesOf } from '../../host/ties.ts'
import { repositoryOf } from '../../mailbox/url.ts'
import type { Room } from '../../room/room.ts'
import { Turns } from '../../room/turns.ts'
import { asSteward, mayStopMembers, moveSteward, UPGRADES } from '../locks/index.ts'
import { mailboxOf, mailboxUrl, probe, type Route, readRoute, setMailbox, shownUrl, wayTo } from '../mailbox/index.ts'
import { admitsById, DHT_NOTICE, issueLink, linkText, type ShownLink } from '../membership/index.ts'
import { entityPath, hasTopic, readTopic } from '../paths/index.ts'
import { roomCreate } from '../rooms/index.ts'
import { addTopic, type SharedHistory, sharedText } from '../topics/index.ts'
import { renewRoomFile } from './renew.ts'
import { personsCheckout, tie } from './tie.ts'

const input = z.object({
  name: line(128).describe("The repository's name, from which the title and the topic are made."),
  title: line(128).optional(),
  topic: entityPath.optional(),
  room_id: roomId.optional().describe('Use this room, and make none.'),
  mailbox: mailboxUrl.optional().describe('The git remote that carries the room, or "off". Default: origin.'),
  dht: z.boolean().optional().describe('Turn the DHT on for the room.'),
  ask: z
    .boolean()
    .optional()
    .describe('If there is anything to do, answer confirmation_required and say what. False once that is agreed to.'),
  confirm,
})

interface Plan {
  checkout: Checkout
  /** Absent if it is to be written. */
  file?: RoomFile
  /** Absent if it is to be made. */
  room?: Room
  title: string
  topic: string
}

const START_OVER = `To give this repository another room, as for a fork, run "roomd untie", delete ${ROOM_FILE}, and run this again.`

function planForFile(call: Call, checkout: Checkout, file: RoomFile, asked: z.infer<typeof input>): Plan {
  const has = `This repository has a room already (${shortId(file.room)}, in ${ROOM_FILE})`
  const room = call.host.memberRooms().find(({ id }) => id === roomInUse(call.host, file.room))
  if (!room) throw new RoomdError('invalid_state', `${has}. Run "roomd join" to join it. ${START_OVER}`)
  if (asked.room_id !== undefined && call.findRoom(asked.room_id) !== room)
    throw new RoomdError('invalid_state', `${has}. ${START_OVER}`)
  return { checkout, file, room, title: room.charter.name, topic: file.topic }
}

function planInit(call: Call, asked: z.infer<typeof input>): Plan {
  const checkout = personsCheckout(call)
  const file = readRoomFile(checkout.root)
  if (file) return planForFile(call, checkout, file, asked)
  // A branch from before the file, or an init that was cut short, must not get a second room.
  const tied = call.host.memberRooms().find(({ id }) => id === tiesOf(call.host).roomOf(checkout))
  const room = asked.room_id === undefined ? tied : call.findRoom(asked.room_id)
  const earlier = room && room === tied ? room.charter.repository : undefined
  const topic = asked.topic ?? earlier ?? `${asked.name}/**`
  return { checkout, room, title: room?.charter.name ?? asked.title ?? asked.name, topic }
}

function checkPlan(call: Call, { file, room, title, topic }: Plan, asked: z.infer<typeof input>): void {
  if (!room) return
  assertOpen(room)
  if ((asked.title ?? title) !== title || (asked.topic ?? topic) !== topic)
    throw new RoomdError(
      'invalid_state',
      `The room is "${oneLine(title)}" already, with the topic ${oneLine(topic)}. Change it with "roomd room update --title" or "roomd topic add".`,
    )
  if (file) return
  if (room.charter.repository === undefined || !hasTopic(room.charter, readTopic(topic)))
    governedOpenRoom(call, room.id)
  if (admitsById(room))
    throw new RoomdError(
      'invalid_state',
      `This room admits anyone who knows its id, and ${ROOM_FILE} would give that away. Run "roomd room update --no-open --room ${shortId(room.id)}" first.`,
    )
}

/** The mailbox to set. A room that has one keeps it, and only one that the person named can fail the command. */
async function planMailbox(call: Call, { checkout, file, room }: Plan, given?: string): Promise<Route | undefined> {
  if (given === 'off') return undefined
  if (given === undefined) {
    const mayChoose = !room || (room.charter.mailbox === undefined && room.signsActs)
    const origin = !file && mayChoose && remotesOf(checkout.root).get('origin')
    return origin && repositoryOf(origin) ? readRoute(call, 'origin') : undefined
  }
  const route = readRoute(call, given)
  if (room?.charter.mailbox && repositoryOf(room.charter.mailbox.url) === repositoryOf(route.url)) return undefined
  if (file)
    throw new RoomdError(
      'invalid_state',
      'This repository has a room already. Change its mailbox with "roomd mailbox set".',
    )
  if (room) governedOpenRoom(call, room.id)
  await probe(call, route)
  return route
}

async function makeSteward(call: Call, room: Room, isAgreed: boolean): Promise<string | undefined> {
  const { mailbox } = room.charter
  if (!mailbox) return undefined
  const advice = 'For locks that work with nobody online, run "roomd lock steward --mailbox".'
  if (!isAgreed && mayStopMembers(call.host, room)) return `${advice} ${UPGRADES}`
  const moved = await moveSteward(call, room, asSteward(mailbox))
  return moved === 'blocked' ? `The steward cannot hand over now. ${advice}` : undefined
}

/** The room is of use without one, so a failure is only reported. */
const tryMailbox = (call: Call, room: Room, route: Route, isAgreed: boolean): Promise<string | undefined> =>
  setMailbox(call, room, route).then(
    async warning => warning ?? makeSteward(call, room, isAgreed),
    error =>
      `The room has no mailbox. ${messageOf(error)} Then run "roomd mailbox set ${route.clone ? 'origin' : 'URL'}".`,
  )

function describe(
  { host }: Call,
  { checkout, file, room, title, topic }: Plan,
  mailbox: Route | undefined,
  dht: boolean,
): string {
  const steps = [
    `${room ? 'use' : 'create'} the room "${oneLine(title)}", and share memory under ${oneLine(topic)} with its members`,
    ...(mailbox
      ? [`keep the room, encrypted, in refs of its own at ${shownUrl(mailbox.url)}, and grant its locks there`]
      : []),
    ...(dht ? ['turn the DHT on for the room'] : []),
    ...(file ? [] : [`write ${ROOM_FILE}, for you to commit`]),
    `put every agent that starts in ${checkout.root}, or another worktree of this clone, in that room`,
    'add the check that refuses a commit of files which others have locked',
  ]
  const upgrades = mailbox && room && mayStopMembers(host, room) ? [UPGRADES] : []
  return ['This will:', ...steps.map(step => `- ${step}`), ...upgrades, ...(dht ? [DHT_NOTICE] : [])].join('\n')
}

/** The room with its topic, and what came of giving it that. */
async function provideRoom(
  call: Call,
  { room, title, topic }: Plan,
  confirm?: boolean,
): Promise<Partial<SharedHistory> & { room: Room; notice?: string }> {
  if (room && hasTopic(room.charter, readTopic(topic))) return { room }
  if (room) {
    const { shared, kept_private, warning } = await addTopic.run(call, {
      room_id: room.id,
      entity_path: topic,
      confirm,
    })
    return { room, shared, kept_private, notice: warning }
  }
  const asked = { display_name: title, entity_paths: [topic], access: 'private' as const, confirm }
  const { room_id, shared, kept_private, notice } = await roomCreate.run(call, asked)
  return { room: call.findRoom(room_id), shared, kept_private, notice }
}

const initTurns = (): Turns => new Turns()

export const cloneInit = defineLocal({
  name: 'clone_init',
  description: `Gives the clone that you are in a room, writes its ${ROOM_FILE}, and ties it.`,
  effect: 'write',
  input,
  output: roomCreate.output
    .omit({ participant_id: true })
    .partial()
    .extend({
      room_id: z.string(),
      topics: z.array(z.string()),
      link: z.string().nullable().describe('Null unless this call wrote the file, and you can make links.'),
      mailbox: z.string().nullable(),
      mailbox_warning: z.string().optional(),
      dht: z.boolean(),
      newly_tied: z.boolean(),
      wrote_file: z.boolean(),
    }),
  run: (call, asked) =>
    call.host.service(initTurns).take(async () => {
      const plan = planInit(call, asked)
      const { checkout, file, topic } = plan
      checkPlan(call, plan, asked)
      const route = await planMailbox(call, plan, asked.mailbox)
      const newly_tied = !plan.room || tiesOf(call.host).roomOf(checkout) !== plan.room.id
      const dht = asked.dht === true && !plan.room?.charter.dht
      if (dht && plan.room) governedOpenRoom(call, plan.room.id)
      if (asked.ask && (newly_tied || !file || dht))
        throw new RoomdError('confirmation_required', describe(call, plan, route, dht), { plan: true })
      const { room, ...made } = file && plan.room ? { room: plan.room } : await provideRoom(call, plan, asked.confirm)
      await tie(call, checkout, room, topic)
      const mailbox_warning =
        route && (await tryMailbox(call, room, route, asked.ask === false || asked.confirm === true))
      const way = wayTo(room)
      const result = {
        room_id: room.id,
        topics: [...room.charter.topics],
        mailbox: way?.url ?? null,
        ...(mailbox_warning && { mailbox_warning }),
        dht: room.charter.dht === true || dht,
        newly_tied,
        wrote_file: !file || renewRoomFile(call),
        ...made,
      }
      if (!file && room.charter.repository === undefined)
        await call.enact(room, { kind: 'auth.update', body: { repository: topic } })
      // Last, so that the room is never to be found by an id that its repository gives away.
      if (dht) await call.enact(room, { kind: 'auth.update', body: { dht } })
      if (file) return { ...result, link: null }
      writeRoomFile(checkout.root, { room: room.id, topic, mailbox: way?.url, knock: way?.knock })
      const mayInvite = room.signsActs && !room.roster.full
      const link = mayInvite ? await issueLink(call, room, {}) : { link: null }
      // A failure shows in the mailbox's status, and the daemon tries again.
      await mailboxOf(call.host, room)
        ?.exchange()
        .catch(() => {})
      // Nobody else could have a new room yet, so `undelivered` would say nothing.
      if (!plan.room) call.wrote.clear()
      return { ...result, ...link }
    }),
  show: ({ room_id, topics, shared = 0, kept_private, notice, wrote_file, mailbox, mailbox_warning, dht, ...link }) =>
    paragraphs(
      fields({ room: room_id, topics: topics.join(', '), mailbox }),
      mailbox_warning,
      dht && DHT_NOTICE,
      sharedText({ shared, kept_private }),
      wrote_file &&
        `Commit ${ROOM_FILE} and push it. It holds no secret. Others pull it, and join in their own clones.`,
      link.link === null
        ? 'To let someone in, the room\'s owner runs "roomd link create".'
        : linkText(link as ShownLink),
      notice,
    ),
})
