import { isClosed } from '../../../src/authority/charter.ts'
import { loadIdentity } from '../../../src/identity/identity-file.ts'
import { idOf, personOf, sameDevice } from '../record.ts'
import { insist, isAnswer } from '../run.ts'
import { writeRegardless } from './trespass.ts'

/** Its agent joins once the room has arrived, if that is soon. */
async function enter(run, second) {
  for (let looks = 0; looks < 40 && !run.roomOf(second); looks++) await run.world.advance(500)
  if (run.roomOf(second) && (await run.join(second, run.room_id)).status === 'joined') run.members.push(second)
}

async function link(run) {
  const first = run.random.pick([run.owner, ...run.guests])
  if (!first.running) return undefined
  const second = await run.newcomer('linked')
  const request = await run.command(second, 'device_link')
  const { code } = await run.command(first, 'device_link', { code: request.code, confirm: true })
  if (!code?.startsWith('roomd-device:')) return undefined
  await run.command(second, 'device_link', { code })
  await second.stop()
  second.identity = loadIdentity(second.home)
  await second.start()
  run.linked = { first, second }
  run.count('linked')
  return second
}

/** Otherwise it happens in the thick of it. Devices that never meet cannot be linked then. */
export async function mayLinkAtOnce(run) {
  if (run.traits.has('apart') || run.random.below(2)) await enter(run, await link(run))
}

/** By its person, who then writes what it must not learn. The cut follows whenever the owner's daemon hears. */
async function revoke(run, linked) {
  const { first, second } = linked
  const isOut = sameDevice(second)
  linked.revoked = 'perhaps'
  linked.had = await first.stored()
  run.record.cutUnseen(isOut)
  const args = { device_id: idOf(second), confirm: true }
  if (!isAnswer(await insist(force => run.command(first, 'device_revoke', { ...args, ...force })))) return
  linked.revoked = 'surely'
  const text = run.unique('secret')
  run.record.secrets.push({ text, isOut })
  await run.memory(first, 'memory_write', { entity_path: 'library', key: 'secret', value: text })
}

async function remove(run, { second }) {
  const covers = sameDevice(second)
  if (!(await run.cut(run.owner, 'remove_device', { device_id: idOf(second) }, { covers }))) return
  writeRegardless(run, second, "a removed device's write")
  await run.confide(run.owner, covers, run.link)
}

export const DEVICES = {
  link: [
    4,
    async run => {
      const second = !run.linked && (await link(run))
      if (second) run.detach(enter(run, second))
    },
  ],
  revokeDevice: [1, run => run.linked?.first.running && !run.linked.revoked && revoke(run, run.linked)],
  removeDevice: [0.5, run => run.linked && remove(run, run.linked)],
}

/** A sentence for each replica that has not cut off a revoked device of a member's. */
export function* checkRevocation({ linked }, replicas) {
  if (linked?.revoked !== 'surely') return
  const [person, id] = [personOf(linked.second), idOf(linked.second)]
  for (const { device, room } of replicas) {
    const isBound = room.roster.members.has(person) && !isClosed(room.charter)
    if (isBound && room.roster.inService(person, id)) yield `${device.name} serves a revoked device`
    if (isBound && room.roster.seatOf(id) && !room.roster.cutOf(id))
      yield `${device.name} has no cut of a revoked device`
  }
}
