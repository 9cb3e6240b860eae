import { seeded } from '../support/seeded.ts'
import { digestOf } from '../support/world.ts'
import '../../src/base/polyfills.ts'
// These load on first use, in real time, which would make a run depend on those before it.
import '../../src/features/notes/replace.ts'
import '../../src/secrets/scanner.ts'
import { HOUR } from '../../src/base/clock.ts'
import { calmDown, restartAll } from './calm.ts'
import { FAULTS } from './faults.ts'
import { PROMISES } from './promises.ts'
import { Run } from './run.ts'
import { addSubtree, SUBTREES, WORK } from './work.ts'
import { ADMINISTRATION, appointAdmins } from './workloads/admins.ts'
import { DEVICES, mayLinkAtOnce } from './workloads/devices.ts'
import { CLOSING, SUCCESSION } from './workloads/endings.ts'
import { FORCING } from './workloads/locks.ts'
import { MAILBOX, openMailbox } from './workloads/mailbox.ts'
import { TASKS } from './workloads/tasks.ts'
import { TRESPASS } from './workloads/trespass.ts'

const STEPS = 60

/**
 * What only some schedules have: one in so many, each drawn by itself so that all mix. They are set up in this order.
 * `atLatest` is a choice that is made after the last step too, in case chance has passed it over.
 */
const TRAITS = {
  crowd: { oneIn: 50 },
  'stranded holders': { oneIn: 4 },
  subtree: { oneIn: 3, setUp: addSubtree, choices: SUBTREES },
  admins: { oneIn: 3, setUp: appointAdmins, choices: ADMINISTRATION },
  devices: { oneIn: 5, setUp: mayLinkAtOnce, choices: DEVICES, atLatest: 'link' },
  mailbox: { oneIn: 5, setUp: openMailbox, choices: MAILBOX },
  /** With a mailbox: the members share nothing else. */
  apart: { oneIn: 2 },
  tasks: { oneIn: 3, choices: TASKS },
  forcing: { oneIn: 5, choices: FORCING },
  closing: { oneIn: 8, choices: CLOSING, atLatest: 'close' },
  succession: { oneIn: 8, choices: SUCCESSION, atLatest: 'succeedOrFollow' },
}

export function traitsOf(seed, added = []) {
  const unknown = added.find(name => !(name in TRAITS))
  if (unknown) throw new Error(`There is no trait "${unknown}". Choose from: ${Object.keys(TRAITS).join(', ')}`)
  const { below } = seeded(`traits ${seed}`)
  const traits = Object.keys(TRAITS).filter(name => below(TRAITS[name].oneIn) === 0 || added.includes(name))
  return traits.filter(name => name !== 'apart' || traits.includes('mailbox'))
}

/** Each schedule favours one choice, so that some go deep where an even mix would only skim. */
function choose({ below }, choices, names, favoured) {
  const weight = name => choices[name][0] * (name === favoured ? 50 : 10)
  let left = below(names.reduce((sum, name) => sum + weight(name), 0))
  return names.find(name => {
    left -= weight(name)
    return left < 0
  })
}

async function playAtRandom(run, only) {
  const { world, random, traits } = run
  const choices = Object.assign({}, WORK, FAULTS, TRESPASS, ...Array.from(traits, name => TRAITS[name].choices))
  const names = only ?? Object.keys(choices)
  const favoured = random.pick(names)
  const slowest = random.pick([1, 20, 400])
  world.latency = () => 1 + random.below(slowest)
  for (let step = 0; step < STEPS; step++) {
    run.progress = step / STEPS
    const name = choose(random, choices, names, favoured)
    const done = choices[name][1](run, random.pick(run.members))
    if (name in WORK) run.detach(done)
    else await world.run(done)
    await world.advance(random.pick([0, 0, 10, 300, 300, 3000]))
  }
  await restartAll(run)
  for (const { atLatest } of Array.from(traits, name => TRAITS[name]))
    if (atLatest) await world.run(choices[atLatest][1](run, random.pick(run.members)))
}

async function playAndCheck(run, play) {
  for (const name of run.traits) await TRAITS[name].setUp?.(run)
  await play(run)
  await calmDown(run)
  for (const [name, check] of Object.entries(PROMISES))
    for await (const breach of check(run)) run.faults.push(`${name}: ${breach}`)
  return digestOf(run.witness.room(run.room_id))
}

/**
 * Plays one schedule, and gives every broken promise, the exceptions that it needed, and a count of what happened. The
 * seed decides it all, unless `only` narrows the choices or `play` is a schedule that is written out.
 */
export async function simulate(seed, { features, traits = traitsOf(seed), only, play } = {}) {
  const run = await Run.begin(seed, new Set(Object.keys(TRAITS).filter(name => traits.includes(name))), features)
  const { world, faults, counts, exceptions } = run
  const hangs = new Promise(resolve => world.after(2 * HOUR, resolve)).then(() => {
    faults.push('AVAILABLE: a call hangs')
  })
  const played = playAndCheck(run, play ?? (() => playAtRandom(run, only)))
  const digest = await Promise.race([played, hangs]).finally(() => run.end())
  const broken = [...faults, ...world.errors.map(error => `logged: ${JSON.stringify(error)}`)]
  return { broken, exceptions: [...exceptions], counts, digest }
}
