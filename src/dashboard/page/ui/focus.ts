/** Where reading starts: the open item, or else whatever scrolls. */
const PANES = ['.split[data-open="true"] .detail', '.master', '.page']

/** The element that last had the focus. */
let last: Element | undefined
/** Where the focus may go if it is lost, nearest first. */
let trail: Element[] = []
/** Set from a change of address until the new view has the focus. */
let arriving: { from: string } | undefined

const canHold = (element: Element): boolean =>
  element.getBoundingClientRect().height > 0 && !element.matches(':disabled')

/** Focuses the first of these that is on show, be it a control or not. */
export function focusFirst(places: readonly (string | Element)[], options?: FocusOptions): boolean {
  const target = places
    .flatMap(place => (typeof place === 'string' ? [...document.querySelectorAll(place)] : place))
    .find(canHold)
  if (!(target instanceof HTMLElement)) return false
  if (target.tabIndex < 0 && !target.hasAttribute('tabindex')) {
    // Only for now: with it, Tab would pass over a region that scrolls and holds no control.
    target.tabIndex = -1
    target.onblur = () => document.activeElement !== target && target.removeAttribute('tabindex')
  }
  target.focus(options)
  return true
}

export const focusContent = (): boolean => focusFirst([...PANES, 'main'])

const rowOf = (href: string): string => `.pick[href="${CSS.escape(href)}"]`

/** Rows and what holds them, never another button: a second Enter must not allow the next request as well. */
function trailOf(element: Element | null): Element[] {
  if (!element || element.matches('main, .shell')) return []
  const rows = [element.nextElementSibling, element.previousElementSibling].filter(
    (other): other is Element => other?.matches('.row, .message, .pick') === true,
  )
  return [element, ...rows, ...trailOf(element.parentElement)]
}

function settle(changes: readonly MutationRecord[] = []): void {
  if (document.querySelector('dialog[open]')) return
  if (arriving && focusFirst([`.split[data-open="false"] ${rowOf(arriving.from)}`, ...PANES])) arriving = undefined
  const held = last
  if (!held || ![held, document.body].includes(document.activeElement as Element)) return
  const moved = changes.some(({ removedNodes }) => [...removedNodes].some(node => node.contains(held)))
  if (!moved && canHold(held)) return
  // A row whose status changes is drawn anew under another heading.
  const twin = rowOf(held.getAttribute('href') ?? '')
  focusFirst([twin, ...trail, ...PANES, 'main'], { preventScroll: true })
}

/** Gives the focus to the new view once it is drawn and no dialog covers it. Back in a list, to the row that was open. */
export function arrive(from: string): void {
  // The arrows step through a menu's choices, each of which may have an address.
  if (document.activeElement?.matches('main select')) return
  arriving = { from }
  settle()
}

/** When what has the focus goes, is hidden or is disabled, the nearest thing left takes it. A browser would just drop it. */
export function keepFocus(): void {
  addEventListener('focusin', ({ target }) => {
    if (!(target instanceof Element)) return
    last = target
    if (target.closest('.shell')) trail = trailOf(target)
  })
  addEventListener('resize', () => settle())
  new MutationObserver(settle).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ['disabled', 'data-open', 'data-menu'],
  })
}
