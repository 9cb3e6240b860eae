import { focusFirst } from '../ui/focus.ts'
import { dismissToasts } from '../ui/toasts.tsx'

/** Escape steps outwards, so that no list has to be tabbed through to leave it: an item, its row, the sidebar. */
export function stepOut(event: KeyboardEvent, closeMenu: () => void): void {
  if (event.key !== 'Escape' || event.defaultPrevented || event.isComposing) return
  const from = event.target as Element
  // These have their own use for the key.
  if (from.matches('dialog, dialog *, [type="search"]:not(:placeholder-shown)')) return
  if (dismissToasts()) return
  const row = from.closest('.detail') ? ['.pick[aria-current]'] : []
  focusFirst([...row, '.menu', '.sidebar [aria-current]', '.sidebar a'])
  closeMenu()
}
