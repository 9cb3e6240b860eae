import { people, pulse } from '../data/pulse.ts'
import { route } from '../data/route.ts'

const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' })
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const

export function fromNow(iso: string, now: number): string {
  const ms = Date.parse(iso) - now
  if (Math.abs(ms) > 14 * 86_400_000) return new Date(iso).toLocaleDateString(undefined, { dateStyle: 'medium' })
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size)
  if (unit) return relative.format(Math.round(ms / unit[1]), unit[0])
  return ms > 20_000 ? 'in under a minute' : 'just now'
}

export const count = (number: number, noun: string, many: string = `${noun}s`): string =>
  `${number.toLocaleString('en')} ${number === 1 ? noun : many}`

export const spaced = (name: string): string => name.replaceAll('_', ' ')

export interface Named {
  name: string
  /** Where the name could be another's. */
  label?: string
  participant_id?: string
  member_id?: string | null
}

/** An agent's label that names its machine: PERSON/AGENT@DEVICE, where any part may be in quotes. */
const ON_DEVICE = /^(?:"(?:[^"\\]|\\.)*"|[^"@])*@(.+)$/

/** Brackets in a name that its bearer chose must not pass for the ones that say whose an agent is. */
const bare = (name: string): string =>
  /[()]/.test(name.normalize('NFKC')) && !name.startsWith('"') ? JSON.stringify(name) : name

/** A name, and for an agent whose it is. The room is the open one unless it is given. */
export function nameParts(
  { name, label, participant_id, member_id }: Named,
  room_id: string | null = route.value[1] ?? null,
): { name: string; whose?: string } {
  const person = participant_id && member_id && room_id ? people.value[room_id]?.[member_id] : undefined
  if (!person) return { name: label ?? name }
  if (person.name === name) return { name: bare(label ?? name) }
  const device = ON_DEVICE.exec(label ?? '')?.[1]
  const whose = member_id === pulse.value.member_id ? 'yours' : `${bare(person.label ?? person.name)}’s`
  return {
    name: /\p{Bidi_Control}/u.test(name) ? (label ?? name) : name,
    whose: device ? `${whose}, on ${device}` : whose,
  }
}

/** Such as "Codex (Bob’s)". It is for showing, and addresses nobody. */
export function nameIn(room_id: string | null | undefined, named: Named): string {
  const { name, whose } = nameParts(named, room_id)
  return whose ? `${name} (${whose})` : name
}

export const shownName = (named: Named): string => nameIn(undefined, named)

export const namesOf = (all: readonly Named[]): string => all.map(shownName).join(', ')

export const capitalized = (text: string): string => text.replace(/^./, letter => letter.toUpperCase())

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''))

export const sizeOf = (bytes: number): string =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`

export const shortId = (id: string): string => id.slice(0, 12)
