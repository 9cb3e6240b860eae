import { digestOf, rowsDigest, TOPIC } from '../support/world.ts'
import { hasNoWayToLinked, isKeptFromRevocation, isStranded, lagging, laggingInPrivate, replicasOf } from './calm.ts'
import { holds } from './memory.ts'
import { sameDevice, samePerson, wasTold } from './record.ts'
import { KEYS } from './work.ts'
import { checkAdministration } from './workloads/admins.ts'
import { checkRevocation } from './workloads/devices.ts'
import { checkClose, checkSuccession, confideInSuccessor } from './workloads/endings.ts'
import { checkErased } from './workloads/erasure.ts'
import { checkFiles, keepsFileWith } from './workloads/files.ts'
import { checkNumbers, LOCKED_KEY } from './workloads/locks.ts'
import { checkRemote } from './workloads/mailbox.ts'
import { checkClaims, checkTasks } from './workloads/tasks.ts'
import { checkTrespasses } from './workloads/trespass.ts'

const READS = ['room_info', 'room_briefing', 'room_updates', 'room_discussions', 'document_list', 'note_read']

/** Why a write that went to private memory is not there, if it is not. */
function privateLossOf(run, write) {
  const { device, value } = write
  if (holds(device.host.privateRoom, write)) return undefined
  const { second, had } = run.linked ?? {}
  const isUnsent = had && sameDevice(second)(device) && !had.includes(value) && wasTold(device, 'device_revoked')
  return isUnsent ? run.excuse('unsent write of a revoked device') : 'is gone'
}

/** Why a memory write that was meant for a room is not where it should be, if it is not. */
function lossOf(run, write) {
  const { device, value, room_id, entity_path } = write
  const { privateRoom } = device.host
  if (room_id === null) {
    // Of those that wait for their room, only the last for each key is passed on.
    const last = run.record.shared.findLast(
      other => other.waits && other.device === device && other.entity_path === entity_path && other.key === write.key,
    )
    if (write.waits && run.roomIds.some(id => holds(run.witness.room(id), last))) return privateLossOf(run, write)
    const mayBePrivate = run.record.isCut(device) || (run.droppedSubtree && entity_path !== TOPIC)
    return mayBePrivate ? privateLossOf(run, write) : 'stayed private'
  }
  if (holds(run.witness.room(room_id), write)) return undefined
  if (!run.record.mayLose(device, value)) return 'is gone from the room'
  if (isStranded(run, device) && holds(device.room(room_id), write)) return run.excuse('joiner unheard of at a close')
  if (!privateRoom.me && wasTold(device, 'device_revoked')) return run.excuse('unsent write of a revoked device')
  if (!holds(privateRoom, write)) return 'was voided, and not kept'
  if (wasTold(device, 'voided')) return run.count('voided')
  const hadGone = !run.roomOf(device) && ['removed', 'device_removed'].some(about => wasTold(device, about))
  const wasReceived = run.record.cuts.some(
    ({ covers, had, accepted = had }) => covers(device) && accepted.includes(value),
  )
  return hadGone && wasReceived
    ? run.excuse('voided after its author had gone')
    : 'was voided, and its author was not told'
}

/** The room is named, because a demoted member otherwise reads her own voided write. */
async function answersOf(run, device) {
  const read = key => run.inRoom(device, 'memory_read', { entity_path: TOPIC, key })
  const keys = await Promise.all([...KEYS, LOCKED_KEY].map(read))
  const { text } = await run.inRoom(device, 'note_read', { name: 'plan' })
  const { documents } = await run.inRoom(device, 'document_list')
  const { tasks } = run.traits.has('tasks') ? await run.inRoom(device, 'task_list') : {}
  return JSON.stringify([
    documents?.flatMap(({ author, document_id, version }) => (author ? `${document_id} ${version}` : [])).sort(),
    keys.map(({ room_id, value, confidence, conflicts }) => room_id && [value, confidence, conflicts.length]),
    text,
    tasks?.map(({ task_id, status }) => task_id + status),
  ])
}

/** Each yields a sentence for every breach, once the run has calmed down. They are checked in this order. */
export const PROMISES = {
  async *CONVERGENT(run) {
    yield* lagging(run)
    if (run.mailbox?.apart && !laggingInPrivate(run).next().done) run.excuse('linked devices that never meet')
    if (!run.linked?.revoked && !run.mailbox?.apart && run.members.some(device => hasNoWayToLinked(run, device)))
      run.excuse('copy from before a link')
    if (!run.mailbox?.apart && isKeptFromRevocation(run)) run.excuse('copy from before a revocation')
    for (const id of run.roomIds) {
      const digest = digestOf(run.witness.room(id))
      for (const { device, room } of replicasOf(run, id))
        if (digestOf(room) !== digest) yield `${device.name} has another digest`
    }
    const expected = await answersOf(run, run.witness)
    for (const { device, room } of replicasOf(run)) {
      const isAsked = device !== run.witness && run.members.includes(device)
      if (isAsked && (await answersOf(run, device)) !== expected) yield `${device.name} shows other values`
      const all = () => `${room.digest} ${rowsDigest(room.state, { local: true })}`
      const before = all()
      await run.world.run(room.rebuild())
      if (all() !== before) yield `a rebuild gives ${device.name} other rows`
    }
    for (const device of run.members)
      if (!run.record.mayBeRemoved(device) && !run.roomOf(device)) yield `${device.name} has lost the room`
  },

  async *AUTHORISED(run) {
    const replicas = replicasOf(run)
    yield* checkTrespasses(run, replicas)
    yield* checkAdministration(run, replicas)
    yield* checkRevocation(run, replicas)
  },

  async *DURABLE(run) {
    for (const write of run.record.kept) if (privateLossOf(run, write)) yield `${write.value} is gone`
    for (const write of run.record.shared) {
      const loss = lossOf(run, write)
      if (loss) yield `${write.value} by ${write.device.name} ${loss}`
    }
    yield* checkTasks(run)
    yield* checkClose(run, replicasOf(run))
    yield* checkSuccession(run)
    yield* checkFiles(run)
  },

  async *FINAL(run) {
    const devices = run.members.filter(device => replicasOf(run).some(replica => replica.device === device))
    for (const workload of run.workflows) yield* await workload.check(devices)
    yield* checkNumbers(run)
    yield* checkClaims(run)
  },

  async *PRIVATE(run) {
    const { world, witness, stranger, record } = run
    const inside = replicasOf(run).map(({ device }) => device)
    const { code } = await run.confide(witness, device => !inside.includes(device))
    if (code && code !== 'room_closed') yield `the last write was refused: ${code}`
    await confideInSuccessor(run)
    await world.advance(1000)
    if (run.mailbox) yield* checkRemote(run)
    for (const device of world.devices) {
      const stored = await device.stored()
      for (const { value, device: author } of record.kept)
        if (!samePerson(author)(device) && stored.includes(value)) yield `${device.name} holds ${value}`
      for (const { text, isOut } of record.secrets) {
        if (!isOut(device) || !stored.includes(text)) continue
        if (samePerson(run.rogue)(device) && record.isRepeated(text)) run.excuse('secret repeated by its person')
        else yield `${device.name} was sent ${text}, written after it was out`
      }
      if (inside.includes(device)) yield* checkErased(run, device, stored)
      if (device === stranger && /Checkout|shared-\d|person-d/.test(stored.toString('latin1')))
        yield 'the stranger read the room'
    }
    if (keepsFileWith(stranger, 'filed-')) yield 'the stranger was sent a file'
  },

  /** The rest of it is checked as calls are made. */
  async *AVAILABLE(run) {
    for (const name of READS) {
      const { code } = await run.inRoom(run.witness, name)
      if (code) yield `${name} gave ${code}`
    }
    const { code } = await run.call(run.witness, 'inbox', {})
    if (code) yield `inbox gave ${code}`
  },
}
