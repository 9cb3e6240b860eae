import { currentTerm } from '../../../src/authority/charter.ts'
import { rowOf } from '../../../src/features/locks/terms.ts'
import { TOPIC } from '../../support/world.ts'
import { valueIn } from '../memory.ts'
import { idOf } from '../record.ts'

export const LOCKED_KEY = 'locked-set'

const ADDRESS = { entity_path: TOPIC, key: LOCKED_KEY }

/** Who has had a say in a lock that the device holds. With the mailbox as steward, that is the holder alone. */
export function lockHeldBy(run, device, number) {
  const { charter } = run.roomOf(device) ?? {}
  const terms = charter ? [charter.terms[number - 1] ?? currentTerm(charter), currentTerm(charter)] : []
  const stewards = run.world.devices.filter(other => terms.some(({ steward }) => steward === idOf(other)))
  return { term: terms[0], parties: [device, ...stewards], sinceSaved: run.saved !== undefined }
}

export async function addUnderLock(run, device) {
  const { random, record, world } = run
  if (device.locking) return
  device.locking = true
  const reason = run.unique('reason')
  const { status, lock_id, fence } = await run.inRoom(device, 'lock_acquire', {
    resource: `memory:${TOPIC}#${LOCKED_KEY}`,
    reason,
    ttl_seconds: 10,
    wait_seconds: random.pick([0, 15]),
  })
  if (status === 'held') {
    const lock = lockHeldBy(run, device, fence.term)
    if (random.below(4) === 0) await run.manage(device, 'purge', { text: reason })
    const { found, value: read = [] } = await run.inRoom(device, 'memory_read', ADDRESS)
    const add = async () => {
      const number = run.unique('number')
      if (run.isCopied(device)) record.numbersOfCopies.add(number)
      const { room_id } = await run.inRoom(device, 'memory_write', { ...ADDRESS, value: [...read, number] })
      return room_id && number
    }
    if (run.traits.has('stranded holders') && found !== undefined && random.below(3) === 0) {
      // It writes on unheard, so that its versions lie deeper than the next holder's, and only the fence puts them last.
      world.partition([device])
      for (let again = 0; again < 3; again++) await add()
    }
    // Sometimes for longer than the lease.
    await world.advance(random.pick([0, 0, 500, 14_000]))
    const number = found !== undefined && (await add())
    const { committed } = await run.inRoom(device, 'lock_release', { lock_id })
    if (committed && number) {
      // After a hand-over, another steward commits it than granted it.
      const { parties, sinceSaved } = lockHeldBy(run, device, fence.term)
      record.committed.push({ number, lock: { ...lock, parties: [...lock.parties, ...parties], sinceSaved } })
    }
  }
  device.locking = false
}

const nextSteward = (run, device) =>
  run.mailbox && run.random.below(2) ? { mailbox: true } : { device_id: idOf(device) }

/** Never forced, so the locks that are held stay exclusive. */
export const handOver = (run, device) =>
  run.manage(run.governor(), 'set_steward', { ...nextSteward(run, device), confirm: false })

async function force(run, device) {
  const governor = run.governor()
  const { steward } = run.roomOf(governor) ? currentTerm(run.roomOf(governor).charter) : {}
  run.world.partition(run.members.filter(other => other !== governor && idOf(other) === steward))
  const next = nextSteward(run, device)
  const had = next.mailbox || run.saved?.device.identity === device.identity ? [] : valueIn(run.roomOf(device), ADDRESS)
  const { status } = await run.manage(governor, 'set_steward', next)
  if (status !== 'forced') return
  run.count('forced')
  const term = run.roomOf(governor)?.charter.terms.findLast(({ entry }) => entry.subject === idOf(governor))
  if (term && term.steward === next.device_id) run.record.forced.set(term.entry.id, had ?? [])
}

/** The old steward is cut off first, and goes on granting. */
export const FORCING = { force: [1.5, (run, device) => run.detach(force(run, device))] }

/** How the chain of hand-overs from the lock's term to the last one is broken, if it is. */
async function breakAfter(run, room, { term }, number) {
  const { terms } = room.charter
  const from = terms.findIndex(({ entry }) => entry.id === term?.entry.id)
  if (from < 0) return 'lock: stewards named apart'
  for (const [index, { entry, resignation, steward }] of terms.entries()) {
    if (index <= from) continue
    const before = terms[index - 1]
    if (!resignation) {
      if (!run.record.forced.get(entry.id)?.includes(number)) return 'lock: steward forced'
    } else if (before.resignation?.id !== resignation.id || before.steward !== steward) {
      const resigned = await room.read(resignation)
      if (resigned?.cites[0].id !== before.entry.id) return 'lock: stewards named apart'
    }
  }
  return undefined
}

/**
 * The limit in docs/locks.md that this very lock fell under, if any.
 * `number` is what was written under it, or `until` is when a second agent was told that it held the same.
 */
export async function limitOn(run, lock, { number, until }) {
  const { record, mailbox } = run
  const room = run.witness.room(run.room_id)
  const { terms } = room.charter
  const wasOut = device => record.cuts.some(({ covers, closes, at }) => !closes && at <= until && covers(device))
  if (lock.parties.some(device => (number ? record.mayLose(device, number) : wasOut(device))))
    return 'lock: holder or steward cut'
  if (lock.sinceSaved && lock.parties.some(device => run.isCopied(device))) return 'lock: holder or steward copied'
  if (mailbox?.wasDamaged && terms.some(term => term.number >= lock.term?.number && rowOf(room, term)?.swappedTwice))
    return 'lock: remote lost a swap'
  return breakAfter(run, room, lock, number)
}

/** A sentence for each committed number that is not in the set. */
export async function* checkNumbers(run) {
  const { committed, numbersOfCopies } = run.record
  const numbers = valueIn(run.witness.room(run.room_id), ADDRESS) ?? []
  const serial = number => Number.parseInt(number.slice('number-'.length), 10)
  for (const { number, lock } of committed) {
    if (numbers.includes(number)) {
      run.count('committed')
      continue
    }
    // Two copies are one agent, so each can write an old read under the lock that the other holds.
    const next = numbers.find(other => serial(other) > serial(number))
    const limit =
      (await limitOn(run, lock, { number })) ?? (numbersOfCopies.has(next) && 'lock: overwritten by a copied holder')
    if (limit) run.excuse(limit)
    else yield `${number} was committed and is missing`
  }
}
