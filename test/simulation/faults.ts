import { fromCbor } from '../../src/base/cbor.ts'
import { DAY } from '../../src/base/clock.ts'
import { SALT_BYTES } from '../../src/log/entry.ts'
import { mangleValue } from '../fuzz/mangle.ts'
import { heldEntries, heldRuns, sign } from './forging.ts'
import { idOf, personOf, samePerson } from './record.ts'
import { WORK } from './work.ts'
import { LOCKED_KEY } from './workloads/locks.ts'
import { writeRegardless } from './workloads/trespass.ts'

/** Removes or demotes a person. Whoever did so then says something that a removed one must not learn. */
export async function cutPerson(run, by, target, { binds = true } = {}) {
  const covers = samePerson(target)
  const member_id = personOf(target)
  // To demote someone who seems a viewer already cuts nothing.
  if (run.random.below(2))
    return run.cut(
      by,
      'set_role',
      { member_id, role: 'viewer' },
      { covers, binds: binds && !run.record.mayBeOut(target) },
    )
  const isDone = await run.cut(by, 'remove_member', { member_id }, { covers, binds })
  if (isDone && binds) await run.confide(by, covers, run.link)
  return isDone
}

/** What goes wrong, each with how often it is chosen. */
export const FAULTS = {
  partition: [3, run => run.world.partition(run.members.filter(() => run.random.below(3) === 0))],
  heal: [3, run => run.world.heal()],
  crash: [1, (run, device) => run.crash(device)],

  skew: [
    1,
    (run, device) => {
      device.skew = run.random.pick([-DAY, -5000, 5000, DAY])
      device.hasJumped ||= Math.abs(device.skew) === DAY
    },
  ],

  crashAroundFlush: [
    3,
    (run, device) => {
      const lands = run.random.below(2)
      device.beforeWrite = async changes => {
        if (!device.running) return
        if (lands) await device.disk.batch(changes)
        run.crash(device)
      }
      // Otherwise the next write is nearly always a save, or a peer's entry.
      if (run.random.below(2)) run.detach(WORK.writePrivately[1](run, device))
    },
  ],

  restart: [
    8,
    async run => {
      const device = run.members.find(({ running, shelved }) => !running && !shelved)
      if (!device) return
      device.beforeWrite = undefined
      await device.start()
      device.beforeWrite = device.slowDisk
    },
  ],

  /** The first time saves the home folder, and the second starts the copy: beside the original, or in its place. */
  copyHome: [
    2,
    async run => {
      if (run.copy) return
      if (!run.saved) {
        const device = run.random.pick([run.owner, ...run.guests, ...run.guests])
        run.saved = { device, options: await device.copyHome() }
        return
      }
      const { device, options } = run.saved
      const rolledBack = run.random.below(2)
      if (rolledBack) run.crash(Object.assign(device, { shelved: true }))
      run.copy = await run.world.device(`${device.name}-copy`, { ...options, features: run.features })
      run.enrol(run.copy, device.agentName)
      run.members.push(run.copy)
      run.count(rolledBack ? 'rollback' : 'copy')
    },
  ],

  /** Old runs again, in any order. */
  replay: [
    2,
    async (run, device) => {
      const runs = run.random.shuffle(await heldRuns(run, device)).slice(0, 10)
      for (const session of runs.length > 0 ? device.host.sync.peers(device.room(run.room_id)) : []) {
        for (const again of runs) session.send({ t: 'run', run: again })
      }
    },
  ],

  /** A removal or a demotion, after which the person's daemon writes on regardless. */
  cut: [
    1.5,
    async run => {
      const target = run.random.pick(run.guests)
      if (!run.record.mayBeOut(target) && (await cutPerson(run, run.owner, target)))
        writeRegardless(run, target, 'a write past a cut')
    },
  ],

  /** The rogue signs other people's entries again as its own, mangled, and orders purges that it has no right to. */
  mischief: [
    4,
    async run => {
      const { rogue, random } = run
      const usable = (await heldEntries(run, rogue)).filter(
        ({ log, kind, sealedBody, subject }) =>
          log !== idOf(rogue) &&
          sealedBody &&
          !/^(auth\.|seat|addresses|agent)/.test(kind) &&
          !subject.includes(LOCKED_KEY) &&
          !Buffer.from(sealedBody).includes('forged-'),
      )
      if (usable.length === 0) return
      const entry = random.pick(usable)
      const { kind, subject, cites } = entry
      // A person may purge what their other device wrote.
      const isOwn = run.linked && samePerson(rogue)(run.linked.second) && entry.log === idOf(run.linked.second)
      if (random.below(6) === 0 && !isOwn) return void sign(run, rogue, { kind: 'purge', cites: [entry], body: {} })
      run.record.repeated.push(entry)
      const body = fromCbor(entry.sealedBody.subarray(SALT_BYTES))
      sign(run, rogue, {
        kind,
        subject,
        // Its own agent would otherwise have asked for the lock anew, and be free to write what it had read before.
        ...(kind === 'lock.claim' && String(body.resource).includes(LOCKED_KEY) && { agent: 'mischief' }),
        cites: random.pick([cites, cites, [], [entry]]),
        body: random.below(3) ? mangleValue(random, body) : body,
      })
    },
  ],
}
