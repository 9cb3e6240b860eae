/**
 * Whether two globs can match one path. Matching libraries compare a glob with a path, and never with another glob.
 * Every doubt is settled towards "they can": letter case, brackets in a file's name, and a pattern too intricate.
 */

export const MAX_ALTERNATIVES = 64
const MAX_STEPS = 100_000
const REMEMBERED = 4096

/** Any number of items: of characters within a name, and of names within a path. */
const MANY = 'many'
type Sequence<Item> = readonly (Item | typeof MANY)[]
type Ranges = readonly (readonly [low: number, high: number])[]

interface Name {
  /** Present if it has no `*` or `?`. */
  literal?: string
  /** `[id]` is one of two letters to a shell, and a folder's name to a web framework. */
  readings: Sequence<Ranges>[]
}

/** Its alternatives. */
export type Glob = readonly Sequence<Name>[]

const ANY_CHARACTER: Ranges = [[0, 0x10ffff]]
const ANY_NAME: Name = { readings: [[MANY]] }

const foldCase = (text: string): string => text.normalize().toLowerCase().replaceAll('ς', 'σ')
const codeOf = (character: string): number => character.codePointAt(0) as number
const exactly = (character: string): Ranges => [[codeOf(character), codeOf(character)]]
const literalName = (literal: string): Name => ({ literal, readings: [Array.from(literal, exactly)] })

function readToken(token: string): Ranges | typeof MANY {
  if (token === '*') return MANY
  if (token === '?' || /^\[[!^]./.test(token)) return ANY_CHARACTER
  if (!/^\[./.test(token)) return exactly(token)
  const ranges = Array.from(token.slice(1, -1).matchAll(/(.)(?:-(.))?/gsu), ([, low = '', high = low]) => {
    return [codeOf(low), codeOf(high)] as const
  })
  return ranges.some(([low, high]) => low > high) ? ANY_CHARACTER : ranges
}

function readName(text: string): Name | typeof MANY {
  if (text === '**') return MANY
  // Extended globs, numeric ranges and named classes are not worked out.
  if (/[@+!?*]\(|\{[^{}]*\.\.[^{}]*\}|\[:/.test(text)) return ANY_NAME
  const splits = text.includes('[') ? [/\[[^\]]+\]|./gsu, /./gsu] : [/./gsu]
  const readings = splits.map(split => (text.match(split) ?? []).map(readToken))
  return /[*?]/.test(text) ? { readings } : { literal: text, readings }
}

/** The patterns that `{a,b}` stands for, or undefined if there are too many. */
export function alternativesOf(pattern: string): string[] | undefined {
  const done = new Set<string>()
  const todo = [pattern]
  for (let steps = 0, next = todo.pop(); next !== undefined; next = todo.pop()) {
    if (++steps > 8 * MAX_ALTERNATIVES) return undefined
    const group = /\{([^{},]*,[^{}]*)\}/.exec(next)
    if (!group) done.add(next)
    else {
      const [before, after] = [next.slice(0, group.index), next.slice(group.index + group[0].length)]
      for (const choice of (group[1] as string).split(',')) todo.push(before + choice + after)
    }
  }
  return done.size > MAX_ALTERNATIVES ? undefined : [...done]
}

function readPath(pattern: string): Sequence<Name> {
  const texts = pattern.split('/').filter(text => text !== '' && text !== '.')
  const last = texts.at(-1) ?? '**'
  const names = texts.map(readName)
  if (last === '**') return [...names.slice(0, -1), ANY_NAME, MANY]
  // A plain name without an extension may well be a folder.
  return pattern.endsWith('/') || !/[*?]|.\./.test(last.replace(/\[.*\]/, '_')) ? [...names, MANY] : names
}

const compiled = new Map<string, Glob>()

export function globOf(pattern: string): Glob {
  let glob = compiled.get(pattern)
  if (!glob) {
    if (compiled.size >= REMEMBERED) compiled.clear()
    // Whoever writes `**.ts` most likely means any depth.
    const spelled = foldCase(pattern).replace(/(?<=[^/{,*])\*{2,}|\*{2,}(?=[^/},*])/g, '{*,*/**/*}')
    const alternatives = alternativesOf(spelled)
    // A file's name may have braces in it too.
    glob = alternatives ? [...new Set([...alternatives, foldCase(pattern)])].map(readPath) : [[MANY]]
    compiled.set(pattern, glob)
  }
  return glob
}

/** One path, in which no character is special. With a slash at its end it is a folder, and all within. */
export function pathGlob(path: string): Glob {
  const names = foldCase(path).split('/').filter(Boolean).map(literalName)
  return [path.endsWith('/') ? [...names, MANY] : names]
}

interface Search<Item> {
  fit(a: Item, b: Item): boolean
  /** Once the last item of one sequence meets such an item of the other, the rest of the other does not matter. */
  encloses?(a: Item, b: Item): boolean
  budget: { steps: number }
}

/** Walks both sequences at once, looking for a way to the end of both. */
function meet<Item extends object>(
  a: Sequence<Item>,
  b: Sequence<Item>,
  { fit, encloses, budget }: Search<Item>,
): boolean {
  const seen = new Set<number>()
  const todo: [number, number][] = [[0, 0]]
  for (let next = todo.pop(); next; next = todo.pop()) {
    const [i, j] = next
    const [x, y] = [a[i], b[j]]
    if (budget.steps-- <= 0 || (x === undefined && y === undefined)) return true
    if (seen.has(i * (b.length + 1) + j)) continue
    seen.add(i * (b.length + 1) + j)
    if (typeof x === 'string' || typeof y === 'string') {
      if (x !== undefined) todo.push([i + 1, j])
      if (y !== undefined) todo.push([i, j + 1])
    } else if (x !== undefined && y !== undefined && fit(x, y)) {
      if ((i === a.length - 1 || j === b.length - 1) && encloses?.(x, y)) return true
      todo.push([i + 1, j + 1])
    }
  }
  return false
}

const share = (a: Ranges, b: Ranges): boolean => a.some(([low, high]) => b.some(([l, h]) => low <= h && l <= high))

export function globsMeet(a: Glob, b: Glob): boolean {
  const budget = { steps: MAX_STEPS }
  const search: Search<Name> = {
    budget,
    fit: (x, y) => x.readings.some(one => y.readings.some(other => meet(one, other, { fit: share, budget }))),
    // `lib.v2/a.ts` shows that `lib.v2` is a folder.
    encloses: (x, y) => x.literal !== undefined && x.literal === y.literal,
  }
  return a.some(one => b.some(other => meet(one, other, search)))
}
