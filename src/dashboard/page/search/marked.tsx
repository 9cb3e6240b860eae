import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { Store, useStore } from '../data/store.ts'
import type { Children } from '../ui/parts.tsx'

/** The hit that was opened last. */
export const sought = new Store<{ href: string; matches: readonly string[] } | undefined>(undefined)

export function Marked({ text, matches }: { text: string; matches: readonly string[] }): ComponentChildren {
  if (matches.length === 0) return text
  const choices = matches.toSorted((a, b) => b.length - a.length).map(one => one.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'))
  return text
    .split(new RegExp(`(?<![a-z\\d])(${choices.join('|')})(?![a-z\\d])`, 'i'))
    .map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))
}

function Revealed({ text, matches }: { text: string; matches: readonly string[] }): JSX.Element {
  const element = useRef<HTMLParagraphElement>(null)
  useEffect(() => element.current?.querySelector('mark')?.scrollIntoView({ block: 'center' }), [matches])
  return (
    <p class="verbatim" ref={element}>
      <Marked text={text} matches={matches} />
    </p>
  )
}

/** If a search has led here, the text with its matches marked and in view. Otherwise the children. */
export function Sought({ text, children }: { text: string } & Children): ComponentChildren {
  const hit = useStore(sought)
  return hit?.href === location.hash ? <Revealed text={text} matches={hit.matches} /> : children
}
