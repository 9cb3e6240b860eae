import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { Button } from './controls.tsx'

interface Page {
  has_more?: boolean
  cursor?: string | null
}

/** One page at a time, so that a long list costs the page no more than a short one. A new `key` goes back to the first. */
export function usePager(key: string = ''): { cursor?: string; controls(page: Page): JSX.Element | null } {
  const [state, setState] = useState<{ key: string; trail: string[] }>({ key, trail: [] })
  const trail = state.key === key ? state.trail : []
  return {
    cursor: trail.at(-1),
    controls: ({ has_more, cursor }) =>
      has_more || trail.length > 0 ? (
        <div class="actions pager">
          {trail.length > 0 && <Button onClick={() => setState({ key, trail: trail.slice(0, -1) })}>Previous</Button>}
          {has_more && cursor && <Button onClick={() => setState({ key, trail: [...trail, cursor] })}>Next</Button>}
        </div>
      ) : null,
  }
}
