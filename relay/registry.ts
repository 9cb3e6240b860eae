import type { DeviceId } from '../src/base/ids.ts'
import { type FromRelay, MAX_DEVICES_A_KEY, MAX_KEYS_A_CLIENT } from '../src/net/relays/rendezvous.ts'

/** One connection's side of the rendezvous. */
export interface Registrant {
  readonly device: DeviceId
  readonly keys: Set<string>
  send(message: FromRelay): void
}

/** Who is registered under which key. It is only ever in memory. */
export class Registry {
  readonly #byKey = new Map<string, Set<Registrant>>()
  registrations = 0

  constructor(private readonly maxRegistrations: number) {}

  get rooms(): number {
    return this.#byKey.size
  }

  /** One that there is no room for is still told who is there, so that it can call them. */
  register(registrant: Registrant, key: string): void {
    const { device, keys } = registrant
    const present = this.#byKey.get(key) ?? new Set()
    const others = [...present].filter(other => other.device !== device)
    const known = keys.has(key)
    const full =
      !known &&
      (keys.size >= MAX_KEYS_A_CLIENT ||
        present.size >= MAX_DEVICES_A_KEY ||
        this.registrations >= this.maxRegistrations)
    registrant.send({ t: 'members', key, devices: [...new Set(others.map(other => other.device))], full })
    if (known || full) return
    this.registrations++
    keys.add(key)
    this.#byKey.set(key, present.add(registrant))
    for (const other of others) other.send({ t: 'arrived', key, device })
  }

  unregister(registrant: Registrant, key: string): void {
    const { device, keys } = registrant
    const present = this.#byKey.get(key)
    if (!present?.delete(registrant)) return
    this.registrations--
    keys.delete(key)
    if (present.size === 0) this.#byKey.delete(key)
    // The device may be here still, over a newer connection.
    if ([...present].some(other => other.device === device)) return
    for (const other of present) other.send({ t: 'left', key, device })
  }
}
