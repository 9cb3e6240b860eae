import { setImmediate as turn } from 'node:timers/promises'
import { digestSteps } from '../../src/state/digest.ts'
import { Device } from './device.ts'
import { MemoryRemote } from './memory-remote.ts'
import { seeded } from './seeded.ts'

export const TOPIC = 'shop/checkout'

/**
 * Real daemon cores on a virtual clock and an in-memory network. Time moves only while a test waits on the world,
 * and the same seed gives the same run.
 */
export class World {
  now = Date.UTC(2030, 0, 1)
  devices = []
  /** Pairs of wires that are open. */
  links = new Set()
  /** Milliseconds that a frame takes. Frames on one wire stay in order. */
  latency = () => 1
  /** Called with (from, to, bytes) for each frame sent. */
  onFrame = undefined
  /** What any daemon logged as an error. */
  errors = []
  /** The next one is last. */
  #timers = []
  #remotes = new Map()
  #severed = new Set()
  #waiters = 0
  #pump = undefined

  constructor(seed = 1) {
    this.random = seeded(seed)
  }

  after(ms, run) {
    const timer = { at: this.now + Math.max(0, ms), run }
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer)
    return () => {
      const index = this.#timers.lastIndexOf(timer)
      if (index >= 0) this.#timers.splice(index, 1)
    }
  }

  /** Moves time on until the promise settles. */
  async run(promise) {
    this.#waiters++
    this.#pump ??= this.#runTimers()
    try {
      return await promise
    } finally {
      this.#waiters--
    }
  }

  advance(ms) {
    return this.run(new Promise(resolve => this.after(ms, resolve)))
  }

  /** Long enough for redialling at its slowest, and for everything to be passed on. */
  settle() {
    return this.advance(45_000)
  }

  async device(name, options = {}) {
    const device = new Device(this, name, options)
    this.devices.push(device)
    await device.start()
    return device
  }

  /** The git remote at a URL, which starts empty. */
  remote(url) {
    if (!this.#remotes.has(url)) this.#remotes.set(url, new MemoryRemote(this))
    return this.#remotes.get(url)
  }

  /** A room on TOPIC with one device and one agent for each name. The first owns it. */
  async team(names, options = {}) {
    const members = []
    for (const name of names) members.push(await this.device(name, options))
    const [owner, ...others] = members
    const { room_id, link, participant_id } = await owner.call('room_create', {
      display_name: 'Checkout',
      entity_paths: [TOPIC],
    })
    owner.id = participant_id
    for (const member of others) member.id = (await member.call('room_join', { room: link })).participant_id
    await this.advance(2000)
    return { room_id, link, members }
  }

  canReach(a, b) {
    return a.running && b.running && !this.#severed.has(pair(a, b))
  }

  /** Cuts the first devices off from the second, or from all others. Frames on their way are lost. */
  partition(side, other = this.devices.filter(device => !side.includes(device))) {
    for (const a of side) for (const b of other) this.#severed.add(pair(a, b))
    this.dropBrokenLinks()
  }

  heal() {
    this.#severed.clear()
  }

  dropBrokenLinks() {
    for (const link of this.links) if (!this.canReach(...link.devices)) link.drop()
  }

  async #runTimers() {
    // Each turn lets all work that waits on no timer finish before time moves.
    for (await turn(); this.#waiters > 0; await turn()) {
      const timer = this.#timers.pop()
      this.now = Math.max(this.now, timer?.at ?? 0)
      timer?.run()
    }
    this.#pump = undefined
  }
}

const pair = (a, b) => [a.name, b.name].sort().join(' ')

export const write = (device, key, value, entity_path = TOPIC) =>
  device.call('memory_write', { entity_path, key, value })
export const read = (device, key, entity_path = TOPIC) =>
  device.call('memory_read', { entity_path, key, history: true })

/** A hash of every row. With `local` it compares only one replica with itself. */
export function rowsDigest(state, options) {
  const steps = digestSteps(state, options)
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value
}
/** Of the entries that a room shows, and of the rows that they gave. */
export const digestOf = room => `${room.digest} ${rowsDigest(room.state)}`
export const digests = (room_id, devices) => new Set(devices.map(device => digestOf(device.room(room_id))))
