import { isClosed } from '../../../src/authority/charter.ts'
import { offerOf } from '../../../src/features/succession/offers.ts'
import { TOPIC } from '../../support/world.ts'
import { holds, valueIn, versionsIn } from '../memory.ts'
import { personOf, samePerson } from '../record.ts'
import { isAnswer } from '../run.ts'
import { writeRegardless } from './trespass.ts'

const isUnderTopic = (run, { entity_path }) => entity_path === TOPIC || !run.droppedSubtree

/** The writes that are their keys' values in the room. */
const valuesIn = (run, room) =>
  run.record.shared.filter(write => isUnderTopic(run, write) && valueIn(room, write) === write.value)

/** Late, since little can be done afterwards. */
export const CLOSING = {
  close: [
    10,
    async (run, device) => {
      if (run.closed || run.progress < 0.6) return
      run.closed = await run.cut(run.owner, 'close', {}, { covers: () => true })
      if (run.closed) writeRegardless(run, device, 'a write after the close')
    },
  ],
}

/** A sentence for each member that has not closed the room, or lacks its snapshot. */
export function* checkClose(run, replicas) {
  if (!run.closed) return
  // Another cut may change a value after a member has kept it.
  const isLast = run.record.cuts.every(({ closes }) => closes)
  const values = isLast ? valuesIn(run, run.witness.room(run.room_id)) : []
  for (const { device, room } of replicas) {
    if (!isClosed(room.charter)) yield `${device.name} has not closed the room`
    for (const write of values)
      if (holds(device.host.privateRoom, write)) run.count('kept at the close')
      else yield `${device.name} has no snapshot of ${write.value}`
  }
}

/** A repeat, as after a crash, gives the same room. */
async function succeed(run) {
  const { witness, succession, room_id } = run
  const without = succession.leftOut ? [personOf(succession.leftOut)] : []
  const found = without => run.command(witness, 'room_succeed', { room_id, without, confirm: true })
  let result = await found(without)
  // They were no member any more.
  if (result.code && without.length > 0) {
    succession.leftOut = undefined
    result = await found([])
  }
  if (result.code) run.faults.push(`AVAILABLE: room_succeed gave ${result.code}: ${result.message}`)
  if (isAnswer(result)) succession.room_id = result.room_id
}

async function follow(run, device) {
  const { room_id, followers, early } = run.succession
  // Before the offer has come it is a join like any other, which shares every topic and moves no agent.
  if (!offerOf(device.host, room_id)) for (const people of [run.agreedToTopics, early]) people.add(personOf(device))
  const { following } = await run.command(device, 'room_join', { room: room_id, confirm: true })
  if (following) followers.push(device)
}

/** The witness founds a successor, often without the owner. Whoever has heard of it may try to follow. */
export const SUCCESSION = {
  succeedOrFollow: [
    10,
    (run, device) => {
      const { witness, random } = run
      if (run.succession?.room_id) return run.detach(follow(run, device))
      if (run.succession || run.progress < 0.25 || !witness.running) return undefined
      const leftOut = random.pick([undefined, run.owner, run.rogue])
      run.succession = { leftOut, followers: [witness], early: new Set(), values: valuesIn(run, run.roomOf(witness)) }
      return run.detach(succeed(run))
    },
  ],
}

export async function finishFounding(run) {
  if (run.succession && !run.succession.room_id) await succeed(run)
}

export async function confideInSuccessor(run) {
  const { room_id, leftOut } = run.succession ?? {}
  if (!room_id || !leftOut) return
  const text = run.unique('secret')
  run.record.secrets.push({ text, isOut: samePerson(leftOut) })
  await run.call(run.witness, 'send_text', { room_id, text })
}

/** A sentence for each key that was not carried over, and for a member who should have been left out. */
export function* checkSuccession(run) {
  const { room_id, leftOut, values, followers } = run.succession ?? {}
  if (!room_id) return
  const successor = run.witness.room(room_id)
  if (leftOut && successor.roster.members.has(personOf(leftOut))) yield `${leftOut.name} was not left out`
  for (const write of values) {
    const stands = holds(run.witness.room(run.room_id), write) && isUnderTopic(run, write)
    if (stands && !versionsIn(successor, write).some(({ origin }) => origin))
      yield `${write.key} under ${write.entity_path} was not carried into the successor`
  }
  for (const device of followers.slice(1)) if (run.roomOf(device, room_id)) run.count('followed')
}
