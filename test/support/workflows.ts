import { expect } from 'vitest'

export const refusal = (promise, code) => expect(promise).rejects.toMatchObject({ code })

/** A device's inbox items of one kind. */
export const itemsOf = async (device, kind) =>
  (await device.call('inbox', { limit: 1000 })).items.filter(item => item.kind === kind)

export const noticesOf = async (device, about) => (await itemsOf(device, 'notice')).filter(item => item.about === about)

export const remove = (owner, room_id, member) =>
  owner.call('room_manage', { room_id, action: 'remove_member', member_id: member.identity.person, confirm: true })

/** Stops a device, and gives the function that rolls its home folder back to this moment, as another device. */
export async function snapshot(device) {
  await device.stop()
  const home = await device.copyHome()
  await device.start()
  return async () => {
    const { world, name } = device
    if (device.running) await device.stop()
    return Object.assign(await world.device(name, home), { id: device.id })
  }
}

/** Signs the drafts as the device's agent, with none of an operation's checks, and lets them spread. */
export async function sign(device, room_id, drafts) {
  await device.world.run(device.room(room_id).write(drafts.map(draft => ({ agent: device.name, ...draft }))))
  await device.world.advance(1000)
}
