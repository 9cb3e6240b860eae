/** The digits from the first to the last that is not 0. */
const significant = (number: string): string => /[1-9](?:\d*[1-9])?/.exec(number.replace(/\.|e.*/gi, ''))?.[0] ?? ''

/**
 * Whether a number is what is left of one with more digits. A client or a program written in JavaScript rounds a long
 * id before roomd sees it, so its size is the only sign: too large to be exact, within 256 bits, and not round as 1e21 is.
 */
export const isRounded = (number: number): boolean =>
  Math.abs(number) > Number.MAX_SAFE_INTEGER && Math.abs(number) <= 2 ** 256 && significant(String(number)).length > 12

export const NOT_EXACT = 'is a number that cannot be kept exactly, so send it as text, in quotes'

/** It passes through JSON unchanged, and `isRounded` holds for it. */
const ROUNDED = String(2 ** 53)
/** Some languages print every number to this many digits, and mean the same one by 0.10000000000000001 as by 0.1. */
const FULL_PRECISION = 17

function survives(literal: string): boolean {
  const [number, digits] = [Number(literal), significant(literal)]
  if (!Number.isFinite(number)) return Number.isNaN(number)
  return (
    digits === significant(String(number)) ||
    (digits.length <= FULL_PRECISION && digits === significant(number.toPrecision(digits.length)))
  )
}

function replaceNumbers(json: string, replace: (literal: string) => string): string {
  let quoted = false
  return json.replace(/\\.|"|-?\d[\d.eE+-]*/g, token => {
    if (token === '"') quoted = !quoted
    return quoted || token === '"' ? token : replace(token)
  })
}

/**
 * JSON text in which each number that parsing would change is replaced by one that is plainly rounded. The check of the
 * arguments then refuses it and names its place, whichever way it came in.
 */
export const markRounded = (json: string): string =>
  replaceNumbers(json, literal => (survives(literal) ? literal : ROUNDED))

/** JSON text in which each number that could not be kept exactly is text instead, with all its digits. */
export const quoteLong = (json: string): string =>
  replaceNumbers(json, literal => (survives(literal) && !isRounded(Number(literal)) ? literal : `"${literal}"`))
