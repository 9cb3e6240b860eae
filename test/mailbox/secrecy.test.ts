import { expect, test } from 'vitest'
import { parseLink } from '../../src/authority/link-text.ts'
import { openLinkKey } from '../../src/authority/seat.ts'
import { tryCbor } from '../../src/base/cbor.ts'
import { DAY, HOUR, MINUTE } from '../../src/base/clock.ts'
import { decrypt, unsealKey } from '../../src/identity/boxes.ts'
import { SigningKey } from '../../src/identity/crypto.ts'
import { doorKeyOf, knockKeyOf } from '../../src/mailbox/names.ts'
import { file } from '../support/files.ts'
import { apart, sync, valueAt } from '../support/mailbox.ts'
import { write } from '../support/world.ts'

/** Every byte string in a CBOR value, and in those of them that are CBOR in turn. */
const stringsIn = value =>
  value instanceof Uint8Array
    ? [value, ...stringsIn(tryCbor(value))]
    : typeof value === 'object' && value !== null
      ? Object.values(value).flatMap(stringsIn)
      : []

/** All that these signing keys lead to. It tries every key that it finds on every object, and takes no hint from the format. */
function openAll(objects, holders) {
  const strings = objects.flatMap(stringsIn)
  const keys = new Map()
  const learn = key => key?.length === 32 && keys.set(Buffer.from(key).toString('hex'), key)
  for (const sealed of strings.filter(({ length }) => length === 80))
    for (const holder of holders) learn(unsealKey(sealed, holder.seed()))
  const boxes = new Set(strings.filter(({ length }) => length > 40 && length !== 80))
  const opened = [...objects]
  for (const key of keys.values()) {
    for (const box of boxes) {
      const plain = decrypt(box, key)
      if (!plain) continue
      boxes.delete(box)
      opened.push(plain)
      stringsIn(plain).forEach(learn)
    }
  }
  return Buffer.concat(opened).toString('latin1')
}

const linkKey = link => new SigningKey(parseLink(link).secret)
const everHeld = ({ heads, objects }) => [...heads, ...objects.values()]
const keysOf = ({ identity }, room) => [
  identity.device,
  identity.personKey,
  doorKeyOf(room.id, identity.device),
  knockKeyOf(room),
  openLinkKey(room.id),
]

/** In a head, in a segment and in a file. */
async function say(device, room_id, word) {
  await write(device, `${word}-key`, `${word}-long`.padEnd(40_000))
  await sync(device)
  await device.call('attach', { room_id, path: file('log.txt', `${word}-file`) })
  await device.call('send_text', { room_id, text: `${word}-short` })
  await sync(device)
}

test('a removed member with all her keys and links, and every object that the remote ever had, opens nothing later', async () => {
  const { world, remote, members, manage, room_id, link, device, join } = await apart(['ana', 'bo', 'cy', 'di'])
  const [ana, bo, cy, di] = members
  const second = await manage(ana, 'create_link', { role: 'viewer' })
  const invitation = await manage(ana, 'invite', { name: 'Ed' })
  await say(ana, room_id, 'before')
  const hers = [...keysOf(cy, cy.room(room_id)), ...[link, second.link, invitation.link].map(linkKey)]
  await cy.stop()

  // Di has yet to hear, and pushes with the old readers at the same moment.
  remote.fault = one => one === di && 'unreachable'
  const stale = new Map(remote.refs)
  const fresh = await manage(ana, 'remove_member', { member_id: 'person-cy', confirm: true })
  await say(ana, room_id, 'after')
  await say(bo, room_id, 'after')
  const current = remote.refs
  remote.refs = stale
  remote.fault = one => one !== di && 'unreachable'
  await say(di, room_id, 'unaware')
  remote.refs = current
  remote.fault = () => undefined
  await say(di, room_id, 'after')

  await manage(ana, 'update', { name: 'after-title' })
  const [ed, flo] = [await device('after-ed'), await device('after-flo')]
  await sync(ana)
  await join(ed, invitation.link)
  await join(flo, fresh.link)
  await say(flo, room_id, 'after')
  remote.refs = new Map(stale)
  await world.advance(5 * MINUTE)
  expect(await valueAt(ed, 'unaware-key')).toBeDefined()

  const read = openAll(everHeld(remote), hers)
  for (const what of ['long', 'short', 'file']) expect(read.includes(`before-${what}`), what).toBe(true)
  expect(read.includes('auth.cut')).toBe(true)
  expect(read.match(/after-\w+/g)).toBeNull()
  expect(openAll(everHeld(remote), [linkKey(fresh.link)]).includes('after-file')).toBe(true)
})

test('the remote alone, or with the id of the room or an expired link, shows nothing', async () => {
  const { world, remote, members, room_id, link } = await apart(['anastasia', 'bo'])
  const [ana] = members
  await say(ana, room_id, 'before')
  for (const member of members) await member.stop()
  world.now += 8 * DAY
  await ana.start()
  await say(ana, room_id, 'after')
  expect(openAll(everHeld(remote), [linkKey(link)]).match(/(before|after)-short/g)).not.toContain('after-short')
  const shown = [...remote.refs.keys()].join() + openAll(everHeld(remote), [openLinkKey(room_id)])
  const ids = [room_id, ana.identity.person, ana.identity.device.id]
  for (const secret of [
    'before-',
    'anastasia',
    'checkout',
    ...ids,
    ...ids.map(id => Buffer.from(id, 'hex').toString('latin1')),
  ])
    expect(shown.includes(secret), secret).toBe(false)
})

function reachedIn({ refs, objects }, { identity }) {
  const reached = [...refs.values()].flatMap(({ head, parts }) => [head, ...parts.map(id => objects.get(id))])
  return [...new Set(openAll(reached, [identity.device]).match(/secret-(long|short|file)/g))].sort()
}

test('purged words and expired files leave what the refs reach', async () => {
  const { world, remote, members, room_id, manage, device, join } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await say(bo, room_id, 'secret')
  await sync(ana)
  const reached = () => reachedIn(remote, ana)
  expect(reached()).toEqual(['secret-file', 'secret-long', 'secret-short'])
  for (const text of ['secret-long', 'secret-short']) await manage(ana, 'purge', { text, confirm: true })
  await world.advance(3 * MINUTE)
  expect(reached()).toEqual(['secret-file'])
  const cy = await device('cy')
  await join(cy)
  expect(cy.room(room_id).me).toBeDefined()
  expect((await cy.stored()).includes('secret-short')).toBe(false)
  world.now += 8 * DAY
  await world.advance(3 * MINUTE)
  expect(reached()).toEqual([])
})

test('an expired file leaves the ref of a device that stays away', async () => {
  const { world, remote, members, room_id } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await say(bo, room_id, 'secret')
  await bo.stop()
  await sync(ana)
  expect(reachedIn(remote, ana)).toContain('secret-file')
  world.now += 8 * DAY
  await world.advance(3 * MINUTE)
  await sync(ana)
  expect(reachedIn(remote, ana)).toEqual(['secret-long', 'secret-short'])
})

test('purged words leave the ref of a device that is away, and nothing else of its is lost', async () => {
  const { world, remote, members, room_id, manage, device, join, status } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await say(bo, room_id, 'secret')
  await bo.stop()
  await sync(ana)
  await manage(ana, 'purge', { text: 'secret-short', confirm: true })
  await sync(ana)
  world.now += 2 * HOUR
  await world.advance(3 * MINUTE)
  expect(reachedIn(remote, ana)).toEqual(['secret-file', 'secret-long'])
  await ana.stop()
  const cy = await device('cy')
  await join(cy)
  expect(await valueAt(cy, 'secret-key')).toContain('secret-long')
  await bo.start()
  await write(bo, 'back', 'again')
  await sync(bo, cy)
  expect(await valueAt(cy, 'back')).toBe('again')
  expect(await status(bo)).not.toHaveProperty('refilled_at')
  expect(reachedIn(remote, bo)).toEqual(['secret-file', 'secret-long'])
})

test.for(['stays away', 'comes back'])(
  'a void purge hides no standing one from the ref of an admin who %s',
  async what => {
    const { world, remote, members, room_id, manage } = await apart(['ana', 'bo'])
    const [ana, bo] = members
    await manage(ana, 'set_role', { member_id: 'person-bo', role: 'admin', confirm: true })
    for (const text of ['secret-short', 'other words']) await bo.call('send_text', { room_id, text })
    await sync(ana, bo, ana)
    remote.fault = device => device === ana && 'unreachable'
    await manage(bo, 'purge', { text: 'other words', confirm: true })
    await sync(bo)
    await bo.stop()
    await manage(ana, 'set_role', { member_id: 'person-bo', role: 'viewer', confirm: true, force: true })
    await manage(ana, 'purge', { text: 'secret-short', confirm: true })
    remote.fault = () => undefined
    await sync(ana)
    if (what === 'comes back') await bo.start()
    else world.now += 2 * HOUR
    await world.advance(3 * MINUTE)
    expect(reachedIn(remote, ana)).toEqual([])
  },
)
