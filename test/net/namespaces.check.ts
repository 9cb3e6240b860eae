import fs from 'node:fs'
import { expect, test } from 'vitest'
import { logPath } from '../../src/local/home.ts'
import { daemonOn, hostBehind, namespace, serve } from '../support/hosts.ts'
import { eventually } from '../support/processes.ts'
import { createRoom, crosses, pathsOf } from '../support/relay.ts'
import { read, write } from '../support/world.ts'

const EVERYWHERE = { ROOMD_LISTEN: '/ip4/0.0.0.0/tcp/4001' }

const reaches = (machine, path) => eventually(async () => expect(await pathsOf(machine)).toEqual([path]))

test('hosts that cannot reach each other sync through the relay, heal a partition, move, and go direct', async () => {
  const router = namespace()
  const [east, west] = [hostBehind(router, '10.71.1'), hostBehind(router, '10.71.2')]
  const relay = await serve(router, ['relay', '--listen', '/ip4/10.71.1.1/tcp/4002/ws'])
  const [owner, guest] = await Promise.all([
    daemonOn(east, { ...EVERYWHERE, ROOMD_RELAY: relay.addresses[0] }),
    daemonOn(west, EVERYWHERE),
  ])
  expect(await guest.call('room_join', { room: (await createRoom(owner)).link })).toMatchObject({ status: 'joined' })
  await crosses(owner, guest)
  await Promise.all([reaches(owner, 'relay'), reaches(guest, 'relay')])

  // Packets vanish and no socket is closed, so each end has to notice the silence by itself.
  router.ip('route add blackhole 10.71.2.2/32')
  await Promise.all([reaches(owner, null), reaches(guest, null)])
  expect(await write(owner, 'east', 1)).toMatchObject({ undelivered: true })
  expect(await write(guest, 'west', 2)).toMatchObject({ undelivered: true })
  router.ip('route delete blackhole 10.71.2.2/32')
  await eventually(async () =>
    expect([await read(guest, 'east'), await read(owner, 'west')]).toMatchObject([{ value: 1 }, { value: 2 }]),
  )

  west.takeAddress(3)
  await crosses(owner, guest)
  expect(fs.readFileSync(logPath(guest.home), 'utf8')).toContain('changed network')
  await reaches(guest, 'relay')

  router.forward(true)
  await Promise.all([reaches(owner, 'direct'), reaches(guest, 'direct')])
  relay.child.kill('SIGKILL')
  await crosses(guest, owner)
})

test('mDNS finds a room by its id, and only where both have opted in', async () => {
  const first = namespace()
  const second = hostBehind(first, '10.72.1')
  first.ip('route add default via 10.72.1.2')
  const listen = { ROOMD_LISTEN: '/ip4/0.0.0.0/tcp/0' }
  const [owner, shyOwner, guest, shyGuest] = await Promise.all([
    daemonOn(first, { ...listen, ROOMD_LAN: 'true' }),
    daemonOn(first, listen),
    daemonOn(second, { ...listen, ROOMD_LAN: 'true' }),
    daemonOn(second, listen),
  ])
  const open = await createRoom(owner, { access: 'open' })
  const hidden = await shyOwner.call('room_create', { display_name: 'Hidden', access: 'open' })

  expect(await guest.call('room_join', { room: open.room_id })).toMatchObject({ status: 'joined' })
  await crosses(guest, owner)
  expect(await pathsOf(guest)).toEqual(['direct'])
  expect(await guest.call('room_join', { room: hidden.room_id })).toMatchObject({ status: 'pending' })
  expect(await shyGuest.call('room_join', { room: open.room_id })).toMatchObject({ status: 'pending' })
})
