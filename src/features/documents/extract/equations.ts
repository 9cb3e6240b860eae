import { attribute, child, children, isOn } from './xml.ts'

/** In brackets, unless it is one number, one name or bracketed already. */
export const grouped = (text: string): string =>
  /^([\d.]+|\p{L}\p{M}*|.|\([^()]*\))$/u.test(text) ? text : `(${text})`

export const script = (mark: string, text: string): string =>
  text && mark + (/^[-−+][\d.]+$/.test(text) ? text : grouped(text))

/** Superscript in running text. A power gets a caret, and the ending of "1st" or "2e" does not. */
export const raised = (text: string): string =>
  /^[-−–+(]*(\d|(?![aeo])[a-z](?!\p{L}))/u.test(text) ? `^${/\w[-−+/]\w/.test(text) ? grouped(text) : text}` : text

/** Text that is crossed out must not be quoted as if it held. */
export const struck = (text: string): string => (text.trim() === '' ? text : `~~${text}~~`)

/** An editor may cut one superscript into several runs, as between a sign and its digits. */
export function joinRuns<Run>(
  runs: readonly Run[],
  textOf: (run: Run) => string,
  isRaised: (run: Run) => boolean,
): string {
  let text = ''
  let above = ''
  for (const run of runs) {
    if (isRaised(run)) above += textOf(run)
    else [text, above] = [text + raised(above) + textOf(run), '']
  }
  return text + raised(above)
}

/** What ends in a power or a denominator, and would swallow a letter or digit that came straight after. */
const OPEN_ENDED = new Set(['f', 'sSup', 'sSub', 'sSubSup', 'rad', 'func', 'nary', 'limLow', 'limUpp'])

function inSequence(elements: readonly Element[]): string {
  let text = ''
  let isOpenEnded = false
  for (const element of elements) {
    const next = equationText(element)
    if (next === '') continue
    const mayFuse = isOpenEnded || ['f', 'func', 'nary'].includes(element.localName)
    text += mayFuse && /[\p{L}\d)]$/u.test(text.slice(-2)) && /^[\p{L}\d(]/u.test(next) ? ` ${next}` : next
    // An upright word, such as "sin", is a name of its own.
    isOpenEnded =
      OPEN_ENDED.has(element.localName) || (attribute(child(element, 'rPr', 'sty')) === 'p' && /\p{L}{2}$/u.test(next))
  }
  return text
}

/** An Office equation on one line, as one would type it: `(a+b)/2`, `10^-4`, `√(x_1)`. */
export function equationText(element: Element | undefined): string {
  if (!element) return ''
  const name = element.localName
  const part = (name: string): string => equationText(child(element, name)).trim()
  const each = (name: string): string[] => children(element, name).map(equationText)
  const property = (which: string): Element | undefined => child(element, `${name}Pr`, which)
  const setting = (which: string, usual: string): string =>
    property(which) ? (attribute(property(which)) ?? '') : usual
  const scripts = (): string => script('_', part('sub')) + script('^', part('sup'))
  switch (name) {
    case 't':
      return element.textContent ?? ''
    case 'f':
      return setting('type', 'bar') === 'noBar'
        ? `${part('num')}; ${part('den')}`
        : `${grouped(part('num'))}/${grouped(part('den'))}`
    case 'sSup':
    case 'sSub':
    case 'sSubSup':
      // Authors often put all of "2.2×10" in the base, so only what the equation's own structure groups is bracketed.
      return (child(element, 'e', 'f') || child(element, 'e', 'sSup') ? grouped(part('e')) : part('e')) + scripts()
    case 'sPre':
      return `${scripts()} ${part('e')}`
    case 'rad': {
      const [base, degree] = [grouped(part('e')), part('deg')]
      return degree ? `${base}^(1/${grouped(degree)})` : `√${base}`
    }
    case 'nary':
      return `${setting('chr', '∫')}${scripts()} ${part('e')}`
    case 'd':
      return setting('begChr', '(') + each('e').join(setting('sepChr', '|')) + setting('endChr', ')')
    case 'func':
      return `${part('fName')} ${grouped(part('e'))}`
    case 'limLow':
    case 'limUpp':
      return part('e') + script(name === 'limLow' ? '_' : '^', part('lim'))
    case 'acc':
      return grouped(part('e')) + setting('chr', '\u0302')
    case 'bar':
      return grouped(part('e')) + (setting('pos', 'bot') === 'top' ? '\u0305' : '\u0332')
    case 'phant':
      return property('show') && !isOn(property('show')) ? '' : part('e')
    case 'm':
      return each('mr').join('; ')
    case 'mr':
      return each('e').join(', ')
    case 'eqArr':
      return each('e').join('; ').replaceAll('&', '')
    case 'oMathPara':
      return each('oMath').join('; ')
    default:
      return name === 'del' || name === 'moveFrom' || name.endsWith('Pr') ? '' : inSequence(children(element))
  }
}
