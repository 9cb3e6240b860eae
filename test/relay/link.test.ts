import '../../src/base/polyfills.ts'
import { expect, test, vi } from 'vitest'
import { systemClock } from '../../src/base/clock.ts'
import { secureRandom } from '../../src/identity/crypto.ts'
import { RelayLink } from '../../src/net/relays/relay-link.ts'

test('a link that is hurried during a dial reports the dial after it', async () => {
  const dials = []
  const node = { dial: () => new Promise((_, reject) => dials.push(reject)) }
  const env = { clock: systemClock, random: secureRandom, log: { warn() {} } }
  const reported = Promise.withResolvers()
  const link = new RelayLink(
    { address: '/ip4/127.0.0.1/tcp/1' },
    { env, node, changed: () => reported.resolve(link.state) },
  )
  await vi.waitFor(() => expect(dials).toHaveLength(1), 60_000)
  link.hurry()
  dials[0](new Error('before'))
  await vi.waitFor(() => expect(dials).toHaveLength(2), 60_000)
  dials[1](new Error('after'))
  expect(await reported.promise).toMatchObject({ status: 'unreachable', failure: 'after' })
  link.close()
})
