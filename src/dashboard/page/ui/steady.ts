import { useEffect, useRef, useState } from 'preact/hooks'

const CONTROL = 'a, button, input, select, summary'

/** The first click of two may remove its row or open a dialog. The second is then not for whatever has taken its place. */
export function dropStrayClicks(): void {
  let first: Element | null = null
  const check = (event: MouseEvent): void => {
    const control = (event.target as Element).closest(CONTROL)
    if (event.detail === 1) first = control
    if (event.detail < 2 || !control || control === first) return
    event.preventDefault()
    event.stopPropagation()
  }
  addEventListener('click', check, { capture: true })
}

export interface Steady<Data> {
  /** The data as it was when the pointer came, for as long as that stays. */
  shown: Data
  /** For the element that shows it. */
  zone: { onPointerMove(): void; onPointerLeave(): void }
  release(): void
}

/** Keeps a list still under the pointer. With `restMs`, a pointer that has rested so long no longer holds it. */
export function useSteady<Data>(data: Data, restMs?: number): Steady<Data> {
  const [held, setHeld] = useState<{ data: Data } | undefined>(undefined)
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined)
  useEffect(() => () => clearTimeout(timer.current), [])
  const release = (): void => setHeld(undefined)
  const onPointerMove = (): void => {
    if (!held) setHeld({ data })
    clearTimeout(timer.current)
    if (restMs) timer.current = setTimeout(release, restMs)
  }
  return { shown: held ? held.data : data, zone: { onPointerMove, onPointerLeave: release }, release }
}

/** How long a pointer that points at a link must rest before the links may move. */
export const LINKS_REST_MS = 3000
