import { type ComponentChildren, h, type JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { linksIn, SAFE_LINK, type Token, tokensOf } from './markdown-tokens.ts'

/** A few bytes of Markdown can make many elements, or deep ones. A text past either limit is shown as it was typed. */
const MOST_TOKENS = 40_000
const DEEPEST = 40

const TAGS = new Set('p blockquote ul ol li strong em s table thead tbody tr th td'.split(' '))

function link(address: string | number | null, children: ComponentChildren): ComponentChildren {
  const href = String(address)
  if (!SAFE_LINK.test(href)) return children
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  )
}

function wrap(token: Token, children: ComponentChildren[]): ComponentChildren {
  if (token.tag === 'a') return link(token.attrGet('href'), children)
  // A member's headings rank below the page's own.
  if (/^h\d$/.test(token.tag)) return h(`h${Math.min(6, Number(token.tag[1]) + 2)}`, null, children)
  if (token.hidden || !TAGS.has(token.tag)) return children
  // The marks of a list may be those of a diff, and its numbers may skip.
  if (token.tag === 'ul') return <ul data-mark={token.markup}>{children}</ul>
  if (token.tag === 'li')
    return <li value={Number(token.info) > 1 || token.info === '0' ? Number(token.info) : undefined}>{children}</li>
  return h(token.tag, null, children)
}

function leaf(token: Token, inItem: boolean): ComponentChildren {
  switch (token.type) {
    case 'inline': {
      const [first, ...rest] = token.children ?? []
      const task = inItem && first?.type === 'text' ? /^\[([ xX])\] /.exec(first.content) : null
      if (!task) return build(token.children ?? [])
      const box = <input type="checkbox" disabled checked={task[1] !== ' '} aria-label="Done" />
      return [box, first?.content.slice(4), build(rest)]
    }
    case 'code_inline':
      return <code>{token.content}</code>
    case 'fence':
    case 'code_block':
      return <pre>{token.content}</pre>
    case 'softbreak':
    case 'hardbreak':
      return <br />
    case 'hr':
      return <hr />
    case 'image':
      // Loading it would tell its host that the message was read.
      return link(token.attrGet('src'), `[image: ${token.content || 'not loaded'}]`)
    default:
      return token.content
  }
}

function build(tokens: readonly Token[]): ComponentChildren[] {
  const root: ComponentChildren[] = []
  const open: { token: Token; children: ComponentChildren[] }[] = []
  for (const token of tokens) {
    if (token.nesting === 1) {
      if (open.push({ token, children: [] }) > DEEPEST) throw new RangeError('nested too deep')
      continue
    }
    const closed = token.nesting === -1 ? open.pop() : undefined
    const node = closed ? wrap(closed.token, closed.children) : leaf(token, open.at(-2)?.token.tag === 'li')
    ;(open.at(-1)?.children ?? root).push(node)
  }
  return root
}

function rendered(text: string): ComponentChildren {
  const plain = <p class="verbatim">{text}</p>
  const tokens = tokensOf(text)
  if (!tokens || tokens.reduce((sum, { children }) => sum + 1 + (children?.length ?? 0), 0) > MOST_TOKENS) return plain
  try {
    return build(tokens)
  } catch {
    return plain
  }
}

/** Tokens become elements directly, and only those named here. No HTML is ever made, so none can be smuggled in. */
export const Markdown = ({ text }: { text: string }): JSX.Element =>
  useMemo(() => <div class="markdown">{rendered(text)}</div>, [text])

const wordsOf = (tokens: readonly Token[]): string =>
  tokens
    .map(
      token =>
        (token.children ? wordsOf(token.children) : token.content) + (token.block || token.tag === 'br' ? ' ' : ''),
    )
    .join('')

/** The start of a text without its marks, for a line or two in a list. */
export function excerptOf(text: string): string {
  const start = text.slice(0, 400)
  const tokens = tokensOf(start)
  return (tokens ? wordsOf(tokens) : start).replace(/\s+/g, ' ').trim()
}

/** Every character as it was written, for what people decide on or copy. Addresses in it are links. */
export const Exact = ({ text }: { text: string }): JSX.Element =>
  useMemo(() => {
    const parts: ComponentChildren[] = []
    let done = 0
    for (const { index, lastIndex, url } of linksIn(text)) {
      parts.push(text.slice(done, index), link(url, text.slice(index, lastIndex)))
      done = lastIndex
    }
    return <p class="markdown verbatim">{[...parts, text.slice(done)]}</p>
  }, [text])

/** A stored value: text exactly, and any other JSON laid out. */
export const Value = ({ of }: { of: unknown }): JSX.Element =>
  typeof of === 'string' ? <Exact text={of} /> : <pre class="json">{JSON.stringify(of, null, 2)}</pre>
