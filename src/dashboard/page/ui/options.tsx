import type { ComponentChildren, JSX } from 'preact'
import { useId, useLayoutEffect, useState } from 'preact/hooks'

interface Options<One> {
  /** For the text box that keeps the focus. */
  attributes: { 'aria-autocomplete': 'list'; 'aria-controls'?: string; 'aria-activedescendant'?: string }
  /** Takes the arrows and Enter. Gives whether it has used the key. */
  onKey(event: KeyboardEvent): boolean
  list(label: string, show: (one: One) => ComponentChildren): JSX.Element | null
  active?: One
}

/** A list that is steered from a text box. A new `key` goes back to the first option. */
export function useOptions<One>(all: readonly One[], key: unknown, choose: (one: One) => void): Options<One> {
  const id = useId()
  const [state, setState] = useState({ key, index: 0 })
  const index = state.key === key ? Math.min(state.index, all.length - 1) : 0
  const active = all[index]
  useLayoutEffect(() => document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: 'nearest' }), [index, key])
  return {
    active,
    attributes: {
      'aria-autocomplete': 'list',
      ...(active && { 'aria-controls': id, 'aria-activedescendant': `${id}-${index}` }),
    },
    onKey(event) {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key]
      if (!active || step === undefined || event.shiftKey || event.isComposing) return false
      event.preventDefault()
      if (step === 0) choose(active)
      else setState({ key, index: (index + step + all.length) % all.length })
      return true
    },
    list: (label, show) =>
      all.length === 0 ? null : (
        <div class="options" id={id} role="listbox" aria-label={label}>
          {all.map((one, place) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the text box has the focus and the keys
            <div
              key={place}
              id={`${id}-${place}`}
              role="option"
              aria-selected={place === index}
              onMouseDown={event => event.preventDefault()}
              onClick={() => choose(one)}
            >
              {show(one)}
            </div>
          ))}
        </div>
      ),
  }
}
