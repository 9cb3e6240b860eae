import { expect } from 'vitest'

export const personOf = device => device.identity.person

/** `manage(owner, 'close', { confirm: true })` for one room. */
export const managing =
  room_id =>
  (device, action, args = {}) =>
    device.call('room_manage', { room_id, action, ...args })

export const refused = (promise, code, details = {}) => expect(promise).rejects.toMatchObject({ code, ...details })

export const inboxOf = async (device, match = {}) =>
  (await device.call('inbox')).items.filter(item =>
    Object.entries(match).every(([name, value]) => item[name] === value),
  )

export const messagesOf = async (device, room_id) =>
  (await device.call('room_discussions', { room_id })).messages.map(({ text }) => text)
