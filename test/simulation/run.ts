import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { FEATURES } from '../../src/features/index.ts'
import { operationOf, runOperation } from '../../src/host/operations.ts'
import { TOPIC, World } from '../support/world.ts'
import { idOf, personOf, Record } from './record.ts'
import { extractingInPlace } from './workloads/files.ts'
import { WORKFLOW_KINDS, workflowWorkload } from './workloads/workflows.ts'

const USUAL_FEATURES = [...FEATURES, extractingInPlace]

export const isAnswer = ({ code, crashed }) => !code && !crashed

/** A cut is refused while the mailbox cannot be read, and its author goes ahead anyway. */
export async function insist(call) {
  const first = await call({})
  return first.code === 'room_unreachable' ? call({ force: true }) : first
}

/** The ways in which the simulation lets a promise fall short. docs/reliability.md gives the reason for each. */
export const EXCEPTIONS = [
  'lock: holder or steward cut',
  'lock: holder or steward copied',
  'lock: overwritten by a copied holder',
  'lock: steward forced',
  'lock: stewards named apart',
  'lock: remote lost a swap',
  'lock: clock jumped past a claim',
  'file or task of a cut member',
  'file that left with its author',
  'purge by a cut member',
  'purged text repeated',
  'purged text carried into a successor',
  'secret repeated by its person',
  'voided after its author had gone',
  'unsent write of a revoked device',
  'linked devices that never meet',
  'copy from before a link',
  'copy from before a revocation',
  'joiner unheard of at a close',
  'first read waited for the mailbox',
]

/** One schedule's devices, and the calls that it makes on them. */
export class Run {
  /** The people who have agreed to every topic, or may have. */
  agreedToTopics = new Set()
  /** Where the files to share are made. */
  folder = path.join(os.tmpdir(), `roomd-world-${process.pid}`, 'sources')
  /** The devices that were made admins at the start, and the pairs that came by one invitation. */
  admins = []
  rivals = []
  /** A home folder that was put by, {device, options}, and the device that was started from it. */
  saved = undefined
  copy = undefined
  /** Each is set by the workload of that name, in a schedule that has it. */
  mailbox = undefined
  linked = undefined
  succession = undefined
  counts = {}
  exceptions = new Set()
  faults = []
  #pending = new Set()
  #dying = new Map()
  #numbers = 0

  static async begin(seed, traits, chosen) {
    const features = chosen ? [...chosen, extractingInPlace] : USUAL_FEATURES
    const run = new Run()
    const world = new World(seed)
    const { random } = world
    const { below } = random
    const size = traits.has('crowd') ? 12 : Math.max(traits.has('admins') ? 4 : 3, 3 + below(1 + below(1 + below(6))))
    const names = Array.from({ length: size }, (_, index) => `d${index}`)
    const { room_id, link, members } = await world.team(names, { features })
    for (const member of members) run.enrol(member, member.name)
    // The witness is never removed, copied or dishonest, so there is always someone to compare with.
    const [owner, witness, rogue] = members
    run.agreedToTopics.add(personOf(owner))
    const call = (device, name, args) => run.call(device, name, args)
    run.workflows = WORKFLOW_KINDS.map(kind => workflowWorkload(kind, { random, room_id, names, call }))
    const stranger = await world.device('stranger')
    return Object.assign(run, {
      world,
      record: new Record(world),
      random,
      traits,
      features,
      room_id,
      link,
      members,
      owner,
      witness,
      rogue,
      stranger,
    })
  }

  enrol(device, agentName) {
    const { world } = device
    device.agentName = agentName
    device.slowDisk = () =>
      world.random.below(4) ? undefined : new Promise(resolve => world.after(world.random.below(30), resolve))
    device.beforeWrite = device.slowDisk
  }

  /** A machine that is in no room yet. */
  async newcomer(prefix) {
    const device = await this.world.device(this.unique(prefix), { features: this.features })
    this.enrol(device, device.name)
    return device
  }

  /** The devices of everyone but the owner and the witness. */
  get guests() {
    return this.members.filter(device => ![this.owner, this.witness].map(personOf).includes(personOf(device)))
  }

  /** The room, and its successor if one was founded. */
  get roomIds() {
    return [this.room_id, this.succession?.room_id].filter(Boolean)
  }

  /** The device's replica, while it is running and takes itself for a member. */
  roomOf(device, id = this.room_id) {
    const room = device.running ? device.room(id) : undefined
    return room && device.host.isMemberRoom(room) ? room : undefined
  }

  isCopied(device) {
    return this.copy !== undefined && idOf(this.copy) === idOf(device)
  }

  /** Whoever administers the room this time. */
  governor() {
    return this.admins.length > 0 ? this.random.pick([this.owner, ...this.admins]) : this.owner
  }

  count(what) {
    this.counts[what] = (this.counts[what] ?? 0) + 1
  }

  /** Call it only when a check would otherwise have failed. */
  excuse(exception) {
    if (!EXCEPTIONS.includes(exception)) throw new Error(`"${exception}" is not a listed exception`)
    this.exceptions.add(exception)
  }

  unique(prefix) {
    return `${prefix}-${++this.#numbers}.`
  }

  /** A unique text that the device is about to send to a room. */
  textBy(device, prefix) {
    const text = this.unique(prefix)
    this.record.writers.set(text, device)
    return text
  }

  /** The result, `{ code }` for a refusal, or `{ crashed }` if the device died first. */
  async call(device, name, args, { byPerson } = {}) {
    if (!device.running) return { crashed: true }
    const { host } = device
    if (!this.#dying.has(host)) this.#dying.set(host, Promise.withResolvers())
    const caller = byPerson ? { via: 'cli' } : { agent: device.agentName, via: 'library' }
    const answer = runOperation(host, caller, name, args).then(
      result => {
        operationOf(host, name === 'room_manage' ? args.action : name).output.parse(result)
        this.count(name === 'room_manage' ? args.action : name)
        return result
      },
      ({ code, message }) => ({ code, message }),
    )
    return this.world.run(Promise.race([answer, this.#dying.get(host).promise]))
  }

  command(device, name, args = {}) {
    return this.call(device, name, args, { byPerson: true })
  }

  inRoom(device, name, args) {
    return this.call(device, name, { room_id: this.room_id, ...args })
  }

  manage(device, action, args) {
    return insist(force => this.inRoom(device, 'room_manage', { action, confirm: true, ...args, ...force }))
  }

  memory(device, name, args) {
    return this.call(device, name, { entity_path: TOPIC, ...args })
  }

  /** The person allows the room's mailbox, as the join asks them to. */
  async join(device, room) {
    const first = await this.call(device, 'room_join', { room })
    if (!this.mailbox) return first
    await this.command(device, 'mailbox_allow', { room_id: this.room_id })
    return first.status === 'joined' ? first : this.call(device, 'room_join', { room })
  }

  /** Takes an action that cuts the covered devices off, and says whether it returned. `binds` is false if it may be void. */
  async cut(by, action, args, { covers, binds = true }) {
    if (!by.running) return false
    const cut = { covers, closes: action === 'close', demotes: action === 'set_role', had: await by.stored() }
    this.record.cuts.push(Object.assign(cut, { at: this.world.now }))
    if (!isAnswer(await this.manage(by, action, args))) return false
    if (binds) cut.accepted = await by.stored()
    return true
  }

  /** Says something that the devices which are out must never learn, even with the link. */
  async confide(device, isOut, link) {
    const text = this.unique('secret')
    this.record.secrets.push({ text, isOut, link })
    return this.inRoom(device, 'send_text', { text })
  }

  crash(device) {
    if (!device.running) return
    device.crash()
    device.beforeWrite = device.slowDisk
    this.#dying.get(device.host)?.resolve({ crashed: true })
    this.count('crash')
  }

  /** Lets the schedule go on meanwhile. */
  detach(work) {
    const done = work.catch(error => this.faults.push(error.stack)).finally(() => this.#pending.delete(done))
    this.#pending.add(done)
  }

  async awaitDetached() {
    while (this.#pending.size > 0) await this.world.run(Promise.all(this.#pending))
  }

  /** Also ends the calls that hang, which would keep the world's clock turning. */
  end() {
    for (const device of this.world.devices) device.crash()
    for (const { resolve } of this.#dying.values()) resolve({ crashed: true })
    for (const folder of [this.folder, this.saved?.options.home, ...this.world.devices.map(({ home }) => home)])
      if (folder) fs.rmSync(folder, { recursive: true, force: true })
  }
}
