import { isClosed } from '../../src/authority/charter.ts'
import { MINUTE, SECOND } from '../../src/base/clock.ts'
import { addressesOf } from '../../src/net/address-book.ts'
import { idOf, personOf, sameDevice, samePerson, wasTold } from './record.ts'
import { isAnswer } from './run.ts'
import { finishFounding } from './workloads/endings.ts'
import { mend, syncAll } from './workloads/mailbox.ts'

const LOOK_EVERY = 2 * SECOND
/** Longer than a lease, so that no lapse is written during the checks. */
const STILL_FOR = 12 * SECOND
/** Several times the longest wait before a redial, or before a push and a removed device's next look at the mailbox. */
const PATIENCE = { peers: 3 * MINUTE, mailbox: 20 * MINUTE }

const tipsOf = room => String(room.strands.tips().map(({ id }) => id))

/** It takes itself for a member, and has been told that its join reached nobody who stayed. */
export const isStranded = (run, device) =>
  run.roomOf(device) !== undefined &&
  !run.witness.room(run.room_id).roster.members.has(personOf(device)) &&
  wasTold(device, 'not_listed')

/** The replicas that must agree. Nobody can be let into a closed room, so a stranded joiner stays out of one. */
export function replicasOf(run, id = run.room_id) {
  const isShut = id === run.room_id && isClosed(run.witness.room(id).charter)
  return run.world.devices
    .map(device => ({ device, room: run.roomOf(device, id) }))
    .filter(({ device, room }) => room && !(isShut && isStranded(run, device)))
}

/** A copy from before its person linked a device, and to which no room gives that device's address. */
export function hasNoWayToLinked(run, device) {
  const { second } = run.linked ?? {}
  if (!second || !run.isCopied(device) || !samePerson(second)(device)) return false
  const room = run.roomOf(device)
  const isShown = room?.me.devices.has(idOf(second)) && addressesOf(room, idOf(second)).length > 0
  return !isShown && addressesOf(device.host.privateRoom, idOf(second)).length === 0
}

/** A copy from before a revocation is all that the revoked device dials, and no open room takes it the news. */
export function isKeptFromRevocation(run) {
  const { first, second, revoked } = run.linked ?? {}
  if (revoked !== 'surely' || !run.isCopied(first) || !second.host.privateRoom.me) return false
  const twins = run.world.devices.filter(sameDevice(first))
  const isShared = id => twins.every(twin => run.roomOf(twin, id) && !isClosed(twin.room(id).charter))
  const isUnaware = ({ host }) => !host.privateRoom.roster.isRevoked(personOf(second), idOf(second))
  return !run.roomIds.some(isShared) && twins.some(isUnaware)
}

/** A sentence for each device that has yet to catch up. */
export function* lagging(run) {
  const { witness, members, linked, succession, mailbox } = run
  for (const id of run.roomIds) {
    const { roster } = witness.room(id)
    const tips = tipsOf(witness.room(id))
    for (const { device, room } of replicasOf(run, id))
      if (tipsOf(room) !== tips) yield `${device.name} holds other entries than the witness`
    const entrants = id === run.room_id ? [...members, ...(linked ? [linked.second] : [])] : succession.followers
    for (const device of entrants) {
      const isListed = roster.members.has(personOf(device)) && roster.inService(personOf(device), idOf(device))
      if (isListed && device.host.privateRoom.me && !run.roomOf(device, id))
        yield `${device.name} is a member, and lacks the room`
    }
  }
  if (!mailbox?.apart) yield* laggingInPrivate(run)
}

/** Private memory does not travel by the mailbox, so this holds only for linked devices that meet. */
export function* laggingInPrivate(run) {
  const { linked } = run
  if (!linked) return
  const own = run.world.devices
    .filter(device => samePerson(linked.second)(device) && !hasNoWayToLinked(run, device))
    .map(({ host }) => host.privateRoom)
  if (linked.revoked === 'surely' && linked.second.host.privateRoom.me && !isKeptFromRevocation(run))
    yield 'a revoked device does not know it'
  if (!linked.revoked && new Set(own.map(tipsOf)).size > 1) yield 'linked devices hold other private memory'
}

/** A stranded joiner must have become an access request, which the owner grants. */
async function approveStranded(run) {
  for (const device of run.world.devices.filter(device => isStranded(run, device)))
    if (isAnswer(await run.manage(run.owner, 'approve', { member_id: personOf(device) }))) run.count('stranded')
}

/** Waits until nobody lags and nothing more is written. The daemons redial and exchange by their own schedule. */
async function awaitQuiet(run) {
  const { world } = run
  const began = world.now
  const sizes = () => String(world.devices.map(({ host }) => host.rooms.all().map(({ size }) => size)))
  let still = { sizes: sizes(), since: began }
  while (world.now - began < PATIENCE[run.mailbox ? 'mailbox' : 'peers']) {
    await world.advance(LOOK_EVERY)
    if (sizes() !== still.sizes) still = { sizes: sizes(), since: world.now }
    if (world.now - still.since < STILL_FOR) continue
    if (lagging(run).next().done) return true
    await approveStranded(run)
  }
  return false
}

export async function restartAll({ world }) {
  for (const device of world.devices) device.beforeWrite = device.slowDisk = undefined
  for (const device of world.devices) if (!device.running) await device.start()
}

/** Ends every fault, and waits until all that can be passed on has been. */
export async function calmDown(run) {
  const { world } = run
  run.traits.delete('stranded holders')
  world.heal()
  world.latency = () => 1
  if (run.mailbox) mend(run)
  await restartAll(run)
  await run.awaitDetached()
  world.heal()
  await finishFounding(run)
  if (!(await awaitQuiet(run)) || !run.mailbox) return
  // Members who are level may still owe a damaged remote their files.
  await syncAll(run)
  await awaitQuiet(run)
}
