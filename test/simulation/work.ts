import { MINUTE } from '../../src/base/clock.ts'
import { TOPIC } from '../support/world.ts'
import { personOf, samePerson } from './record.ts'
import { isAnswer } from './run.ts'
import { shareAndErase } from './workloads/erasure.ts'
import { workOnFiles } from './workloads/files.ts'
import { addUnderLock, handOver } from './workloads/locks.ts'

export const KEYS = ['a', 'b', 'c']
const SUBTREE = 'lib/**'
const PATHS = [TOPIC, 'lib', 'lib/tax/rates.ts']

const ANSWER_WITHIN = 2000
const FIRST_READ_WITHIN = 3100

/** A read gives a slow mailbox 3 s to bring the news: once after a start or a jump of the clock, or two silent minutes. */
function mayAwaitMailbox({ mailbox, world }, device, { host, skew }) {
  const { waited } = device
  device.waited = { host, skew, at: world.now }
  return mailbox?.wasSlow && (waited?.host !== host || waited.skew !== skew || world.now - waited.at > 2 * MINUTE)
}

/** A call that needs no other machine. */
async function offline(run, device, name, args) {
  const began = { at: run.world.now, host: device.host, skew: device.skew }
  const result = await run.memory(device, name, args)
  const took = run.world.now - began.at
  const fail = how => run.faults.push(`AVAILABLE: ${name} on ${device.name} ${how}`)
  // Only the successor has the topic, and its person joined that without following.
  const isOutside =
    result.code === 'agent_not_joined' &&
    run.succession?.early.has(personOf(device)) &&
    (args.entity_path ?? TOPIC) !== TOPIC
  if (result.code && !isOutside && !run.record.isCut(device)) fail(`gave ${result.code}: ${result.message}`)
  if (took <= ANSWER_WITHIN) return result
  if (name === 'memory_read' && took <= FIRST_READ_WITHIN && mayAwaitMailbox(run, device, began))
    run.excuse('first read waited for the mailbox')
  else fail(`took ${took} ms`)
  return result
}

export async function addSubtree(run) {
  const topic = { entity_path: SUBTREE }
  await run.manage(run.owner, 'add_topic', topic)
  await run.world.advance(500)
  for (const device of run.members.slice(1))
    await run.inRoom(device, 'room_manage', { ...topic, action: 'accept_topic' })
}

/** Writes beneath it are private from then on. */
export const SUBTREES = {
  dropSubtree: [
    0.5,
    run => {
      run.droppedSubtree = true
      return run.manage(run.governor(), 'remove_topic', { entity_path: SUBTREE })
    },
  ],
}

export async function write(run, device) {
  const entity_path = run.traits.has('subtree') ? run.random.pick(PATHS) : TOPIC
  const args = { entity_path, key: run.random.pick(KEYS), value: run.textBy(device, 'shared') }
  const result = await offline(run, device, 'memory_write', args)
  if (isAnswer(result))
    run.record.shared.push({ device, ...args, room_id: result.room_id, waits: /will be shared/.test(result.hint) })
}

/** Someone new joins by the link. Until their join is known to be kept, any revocation may void all that they write. */
export async function admit(run, link) {
  const device = await run.newcomer('late')
  const cut = run.record.cutUnseen(samePerson(device))
  run.agreedToTopics.add(personOf(device))
  if ((await run.join(device, link)).status !== 'joined') return undefined
  run.members.push(device)
  run.count('latecomer')
  return { device, cut }
}

/** What agents do, each with how often it is chosen. */
export const WORK = {
  write: [14, write],

  /** `library` only looks as if it were beneath `lib`. */
  writePrivately: [
    3,
    async (run, device) => {
      const args = {
        entity_path: run.agreedToTopics.has(personOf(device)) ? 'library' : 'me/notes',
        key: run.random.pick(KEYS),
        value: run.unique('private'),
      }
      if (isAnswer(await offline(run, device, 'memory_write', args))) run.record.kept.push({ device, ...args })
    },
  ],

  read: [2, (run, device) => offline(run, device, 'memory_read', { key: run.random.pick(KEYS) })],
  brief: [1, (run, device) => run.inRoom(device, 'room_briefing')],
  lock: [7, addUnderLock],
  handOver: [0.5, handOver],
  file: [3, workOnFiles],
  erase: [3, shareAndErase],

  /** Someone joins in the thick of it, by a link that is revoked behind them. */
  latecomer: [
    0.5,
    async run => {
      const { world, owner, record } = run
      if (world.devices.length > 12) return
      const { link, link_id } = await run.manage(owner, 'create_link')
      const { cut } = (link && (await admit(run, link))) ?? {}
      if (!cut) return
      const { kept } = await run.manage(owner, 'revoke_link', { link_id })
      // An admin, or a copy of the owner, may end the link again without having heard of the join.
      if (kept === 1 && run.saved?.device !== owner && run.admins.length === 0)
        record.cuts = record.cuts.filter(other => other !== cut)
    },
  ],

  outcome: [
    1,
    (run, device) =>
      run.call(device, 'memory_outcome', {
        entries: [{ entity_path: TOPIC, key: run.random.pick(KEYS) }],
        outcome: run.random.pick(['success', 'failure']),
      }),
  ],

  say: [
    3,
    async (run, device) => {
      const { message_id } = await run.inRoom(device, 'send_text', {
        text: run.textBy(device, 'said'),
        addressed_to: [run.random.pick(run.members).agentName],
      })
      if (message_id && run.random.below(4) === 0) await run.manage(device, 'purge', { message_id })
    },
  ],

  note: [
    4,
    async (run, device) => {
      const words = (await run.inRoom(device, 'note_read', { name: 'plan' })).text?.match(/word-\d+\./g)
      const edit =
        words && run.random.below(2)
          ? { old_text: run.random.pick(words), new_text: run.unique('word') }
          : { append: run.unique('word') }
      await run.inRoom(device, 'note_edit', { name: 'plan', ...edit })
    },
  ],

  workflow: [
    9,
    async run => {
      const workload = run.random.pick(run.workflows)
      for (const device of run.random.shuffle(run.members).slice(0, 3)) await workload.act(device)
    },
  ],

  /** Each covers the path that the other members keep their private notes under. */
  topic: [
    1,
    run =>
      run.manage(run.governor(), run.random.pick(['add_topic', 'add_topic', 'remove_topic']), {
        entity_path: run.traits.has('subtree') ? run.random.pick(['me/**', 'me/notes']) : 'me/notes',
      }),
  ],
}
