import { isJustBelow, isLikeInSize, type Line, UNSPACED } from './pdf-lines.ts'

const LIST_ITEM = /^(?:[•◦▪‣·*–\p{Co}-]|\(?(?:\p{L}|\d{1,2}|[ivx]+)[.)])\s/u

export const startsLowerCase = ({ text }: Line): boolean => /^\p{Ll}/u.test(text)

/** Whether one line is set as the next in the other's paragraph. */
export const isNextLine = (line: Line, next: Line): boolean => isJustBelow(line, next) && isLikeInSize(line, next)

/** Whether the next line's first word would not have fitted on this one. */
export function leavesNoRoom(line: Line, next: Line, width: number): boolean {
  const word = UNSPACED.test(next.text.charAt(0)) ? 1 : next.text.search(/\s|$/)
  // The word's width is only guessed from its share of the letters, so it gets an em more.
  return line.right - line.left + ((next.right - next.left) * word) / next.text.length + next.size > width
}

/** Whether nothing in the text says that the line was ended on purpose. */
export const carriesOn = (line: Line, next: Line): boolean => isNextLine(line, next) && !LIST_ITEM.test(next.text)
