/** Someone who can be addressed. */
export interface Addressee {
  participant_id: string
  name: string
  label?: string
}

/** An `@name` in a text, and all who go by that name. */
export interface Mention<One> {
  name: string
  among: One[]
}

const fold = (text: string): string => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase()

const CODE = /```[\s\S]*?(?:```|$)|`[^`\n]*`/g
/** Not in an e-mail address, a path or a URL. */
const AT = /(?<![\p{L}\p{N}/\\.@=_-])@/u
/** The name goes on, as a package's, a host's or a call's does. */
const GOES_ON = /^(?:[\p{L}\p{N}_/\\@(-]|[.:][\p{L}\p{N}])/u

/** The longest name wins. A first name counts only where nobody has it as a whole name. */
function mentionAt<One extends Addressee>(rest: string, all: readonly One[]): Mention<One> | [] {
  const fits = (name: string): boolean => rest.startsWith(name) && !GOES_ON.test(rest.slice(name.length))
  const whole = all.flatMap(one => [one.name, one.label ?? one.name].map(name => ({ one, name: fold(name) })))
  const first = all.map(one => ({ one, name: fold(one.name).split(' ')[0] as string }))
  const found = [whole, first]
    .map(names => names.filter(({ name }) => name && fits(name)))
    .find(({ length }) => length > 0)
  const [longest] = found?.toSorted((a, b) => b.name.length - a.name.length) ?? []
  if (!found || !longest) return []
  return {
    name: longest.name,
    among: [...new Set(found.flatMap(({ one, name }) => (name === longest.name ? one : [])))],
  }
}

export function mentionsIn<One extends Addressee>(text: string, all: readonly One[]): Mention<One>[] {
  const found = fold(text.replace(CODE, ' '))
    .split(AT)
    .slice(1)
    .flatMap(rest => mentionAt(rest, all))
  return [...new Map(found.map(mention => [mention.name, mention])).values()]
}

/** The person's say on who is meant, by participant id. */
export interface Addressing {
  /** From the To menu, or by replying. */
  chosen: string[]
  /** Of several with a mentioned name, those that are meant. */
  meant: string[]
  /** Mentioned, and taken off again. */
  dropped: string[]
}

/** Whom a text goes to. A name that several go by reaches none of them until the person has said which. */
export function addresseesOf<One extends Addressee>(
  text: string,
  all: readonly One[],
  { chosen, meant, dropped }: Addressing,
): { to: One[]; unclear: Mention<One>[] } {
  const among = (ids: readonly string[]) => (one: One) => ids.includes(one.participant_id)
  const mentions = mentionsIn(text, all)
  const mentioned = mentions.flatMap(mention =>
    mention.among.length === 1 ? mention.among : mention.among.filter(among(meant)),
  )
  return {
    to: all.filter(one => among(chosen)(one) || (mentioned.includes(one) && !among(dropped)(one))),
    unclear: mentions.filter(mention => mention.among.length > 1 && !mention.among.some(among([...meant, ...chosen]))),
  }
}

/** The name that is being typed at the end of this text: where its @ is, and who could be meant. */
export function completing<One extends Addressee>(before: string, all: readonly One[]): { at: number; among: One[] } {
  const at = before.lastIndexOf('@')
  const typed = fold(before.slice(at + 1))
  const isMention = at >= 0 && AT.test(before.slice(Math.max(0, at - 1), at + 1)) && before.split('`').length % 2 === 1
  return { at, among: isMention ? all.filter(({ name }) => ` ${fold(name)}`.includes(` ${typed}`)) : [] }
}
