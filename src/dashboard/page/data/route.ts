import { Store } from './store.ts'

function current(): string[] {
  try {
    return (location.hash.slice(2).split('?')[0] ?? '').split('/').filter(Boolean).map(decodeURIComponent)
  } catch {
    return []
  }
}

/** The words of the address after `#/`, such as `room`, its id, `notes` and a note's name. */
export const route = new Store(current())
addEventListener('hashchange', () => route.set(current()))
// A link to where one already is changes no hash, and should still close the menu and move the focus.
addEventListener('click', ({ target }) => {
  if ((target as Element).closest('a')?.href === location.href) route.set(current())
})

export const hrefOf = (...words: string[]): string =>
  `#/${words.map(word => encodeURIComponent(word.toWellFormed())).join('/')}`

export const go = (href: string): void => location.assign(href)
