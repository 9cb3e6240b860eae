import { expect } from 'vitest'
import { TOPIC, World } from '../support/world.ts'

export const KEY = `memory:${TOPIC}#k`

/** A team whose first member owns the room and is its steward, with short forms of the lock calls. */
export async function lockRoom(names = ['steward', 'b', 'c']) {
  const world = new World()
  const { room_id, members } = await world.team(names)
  return {
    world,
    room_id,
    members,
    acquire: (who, resource = KEY, more = {}) => who.call('lock_acquire', { room_id, resource, ...more }),
    release: (who, resource = KEY, more = {}) => who.call('lock_release', { room_id, resource, ...more }),
    manage: (action, more = {}, who = members[0]) => who.call('room_manage', { room_id, action, ...more }),
    listed: async who =>
      (await who.call('room_info', { room_id })).locks.map(l => `${l.holder.name} ${l.status} ${l.resource}`),
    async reconnect() {
      world.heal()
      for (const device of world.devices) if (device.running) device.host.network.hurry(device.room(room_id))
      await world.advance(1500)
    },
  }
}

export const told = async who => (await who.call('inbox', {})).items.filter(({ kind }) => kind === 'lock')
export const events = async who => (await told(who)).map(({ event }) => event)
export const refused = (promise, code, more = {}) => expect(promise).rejects.toMatchObject({ code, ...more })
