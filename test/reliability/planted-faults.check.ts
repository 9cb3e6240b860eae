import { afterEach, expect, test, vi } from 'vitest'
import { RULES } from '../../src/authority/rules.ts'
import { Writer } from '../../src/mailbox/writer.ts'
import { Cuts } from '../../src/room/cuts.ts'
import { Store } from '../../src/store/store.ts'
import { SessionGroup } from '../../src/sync/session-group.ts'
import { UNFENCED } from '../locks/schedule.ts'
import { simulate } from '../simulation/simulate.ts'

// It replaces modules, so it cannot share a worker with other tests.
const planted = vi.hoisted(() => ({ fault: undefined }))

vi.mock('../../src/mailbox/audience.ts', async original => {
  const real = await original()
  return {
    ...real,
    mayReuseKey: (...given) => planted.fault === 'keeps its key' || real.mayReuseKey(...given),
    audienceOf(room, ...rest) {
      const audience = real.audienceOf(room, ...rest)
      const former = planted.fault === 'is still sealed to her' ? room.roster.seats.map(({ device }) => device) : []
      return { ...audience, readers: [...new Set([...audience.readers, ...former])] }
    },
  }
})

vi.mock('../../src/room/kind.ts', async original => {
  const real = await original()
  const defineKind = definition =>
    Object.defineProperty(real.defineKind(definition), 'viewers', {
      get: () => planted.fault === 'viewers write' || definition.viewers,
    })
  return { ...real, defineKind }
})

afterEach(() => {
  vi.restoreAllMocks()
  planted.fault = undefined
})

/** Plays random schedules, of these traits and choices alone, until one reports the breach. */
async function expectCaught(breach, { traits = [], ...options }) {
  for (let seed = 1; seed <= 30; seed++) {
    const { broken } = await simulate(seed, { traits, ...options })
    if (broken.some(sentence => breach.test(sentence))) return
  }
  expect.fail(`no schedule reported ${breach}`)
}

test('it catches a cut that voids nothing', async () => {
  vi.spyOn(Cuts.prototype, 'limit').mockReturnValue(Number.POSITIVE_INFINITY)
  await expectCaught(/^AUTHORISED: .* shared-\d+\., which is past a cut/, {
    only: ['write', 'cut', 'partition', 'heal'],
  })
})

test("it catches a viewer's write that stands", async () => {
  planted.fault = 'viewers write'
  await expectCaught(/^AUTHORISED: .* shows a viewer's write/, { only: ['cut', 'writeAsViewer'] })
})

test("it catches a dismissed admin's act that is not cut", async () => {
  vi.spyOn(RULES, 'inOffice').mockReturnValue(undefined)
  await expectCaught(/^AUTHORISED: .* dismissal had not seen/, {
    traits: ['admins'],
    only: ['dismiss', 'heal', 'read'],
  })
})

test("it catches a dismissed admin's powers that are not cut", async () => {
  vi.spyOn(Cuts.prototype, 'limitOfPowers').mockReturnValue(Number.POSITIVE_INFINITY)
  const only = ['dismiss', 'heal', 'lock', 'write']
  await expectCaught(/^AUTHORISED: .* a dismissed admin's break/, { traits: ['admins'], only })
})

test("it catches an admin's act that is the owner's alone", async () => {
  const { ownersAlone } = RULES
  vi.spyOn(RULES, 'ownersAlone').mockImplementation((act, trial) =>
    act.kind === 'auth.close' ? undefined : ownersAlone(act, trial),
  )
  await expectCaught(/^AUTHORISED: .* the owner's alone/, { traits: ['admins'], only: ['overreach', 'read'] })
})

test.each(['keeps its key', 'is still sealed to her'])('it catches a head that %s after a removal', async fault => {
  planted.fault = fault
  await expectCaught(/^PRIVATE: .* in the mailbox/, { traits: ['mailbox', 'apart'], only: ['cut', 'read'] })
})

test('it catches a write that is answered before it is flushed', async () => {
  const { write } = Store.prototype
  vi.spyOn(Store.prototype, 'write').mockImplementation(async function (changes) {
    write.call(this, changes).catch(() => {})
  })
  await expectCaught(/^DURABLE/, { only: ['write', 'writePrivately', 'crash', 'restart'] })
})

test('it catches a copied device that never syncs', async () => {
  const { add } = SessionGroup.prototype
  vi.spyOn(SessionGroup.prototype, 'add').mockImplementation(function (session) {
    if (session.path.address.endsWith('-copy')) session.close('planted')
    else add.call(this, session)
  })
  await expectCaught(/^CONVERGENT: .*-copy holds other entries/, { only: ['write', 'copyHome', 'restart'] })
})

test('it catches versions that are ranked without their fence', async () => {
  const only = ['lock']
  await expectCaught(/^FINAL: .* is missing/, { traits: ['stranded holders'], features: UNFENCED, only })
})

test('it catches a lock that is granted with its swap skipped', async () => {
  const { swap } = Writer.prototype
  // Its writer goes on as if the remote had taken it.
  vi.spyOn(Writer.prototype, 'swap').mockImplementation(function (...given) {
    const { parts } = this
    this.parts = { ...parts, carrier: { ...parts.carrier, push: async () => [] } }
    const won = swap.apply(this, given)
    this.parts = parts
    return won
  })
  await expectCaught(/^FINAL: .* is missing/, { traits: ['mailbox', 'apart'], only: ['lock', 'read'] })
})
