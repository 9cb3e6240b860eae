import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Result } from '../data/api.ts'
import { route } from '../data/route.ts'
import { useStore } from '../data/store.ts'
import { markOnOpening } from '../search/hit.tsx'
import { Icon } from '../ui/icon.tsx'
import { usePager } from '../ui/pager.tsx'
import { Choice, Loaded } from '../ui/parts.tsx'
import { Marks } from './marks.tsx'
import { useMemory, useScope } from './scope.ts'

type Listed = Result<'dashboard_memory'>['keys'][number]

const rest = (path: string, parent?: string): string => (parent === undefined ? path : path.slice(parent.length + 1))

/** `under` is the path that the row's place in the tree already tells. */
function KeyRow({ one, under }: { one: Listed; under?: string }): JSX.Element {
  const href = useScope().href(one.entity_path, one.key)
  useStore(route)
  return (
    <Choice href={href} current={href === location.hash}>
      <p class="titled">
        <bdi class="name line">{one.key}</bdi> <Marks {...one} />
      </p>
      {one.entity_path !== under && !one.stale_files && (
        <p class="meta line">
          <bdi>{rest(one.entity_path, under)}</bdi>
        </p>
      )}
      <p class="clamp muted">{one.excerpt ?? 'Retracted, while another value was written.'}</p>
      {one.stale_files && <code class="clamp muted">{one.stale_files.join(', ')}</code>}
    </Choice>
  )
}

interface BranchProps {
  path: string
  keys: number
  parent?: string
  /** The path of the key on show. */
  shown?: string
  alone: boolean
}

function Branch({ path, keys, parent, shown, alone }: BranchProps): JSX.Element {
  const leadsThere = `${shown}/`.startsWith(`${path}/`)
  const [open, setOpen] = useState(alone || leadsThere)
  useEffect(() => {
    if (leadsThere) setOpen(true)
  }, [leadsThere, shown])
  return (
    <li>
      <button type="button" class="branch" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="next" />
        <bdi class="line">{rest(path, parent)}</bdi>
        <small>
          {keys.toLocaleString('en')}
          <span class="unseen"> {keys === 1 ? 'key' : 'keys'}</span>
        </small>
      </button>
      {open && <Level path={path} shown={shown} />}
    </li>
  )
}

/** One level of the tree. Only those that are open are read. */
export function Level({ path, shown }: { path?: string; shown?: string }): JSX.Element {
  const pager = usePager()
  const query = useMemory(useScope(), 'dashboard_memory', { list: 'level', entity_path: path, cursor: pager.cursor })
  return (
    <Loaded query={query}>
      {({ paths, keys, ...page }) => (
        <>
          <ul class="tree">
            {paths.map(branch => (
              <Branch key={branch.path} {...branch} parent={path} shown={shown} alone={paths.length === 1} />
            ))}
            {keys.map(one => (
              <li key={`${one.entity_path}#${one.key}`}>
                <KeyRow one={one} under={one.entity_path === path ? path : undefined} />
              </li>
            ))}
          </ul>
          {paths.length + keys.length === 0 && <p class="none">Nothing is remembered here yet.</p>}
          {pager.controls(page)}
        </>
      )}
    </Loaded>
  )
}

const NONE = { conflicts: 'No values are in conflict.', stale: 'No finding has gone stale.' }

export function Review({ list }: { list: keyof typeof NONE }): JSX.Element {
  const pager = usePager()
  const query = useMemory(useScope(), 'dashboard_memory', { list, cursor: pager.cursor })
  return (
    <Loaded query={query}>
      {({ keys, ...page }) => (
        <>
          {keys.map(one => (
            <KeyRow key={`${one.entity_path}#${one.key}`} one={one} />
          ))}
          {keys.length === 0 && (
            <p class="none">{page.has_more || pager.cursor ? 'None among these findings.' : NONE[list]}</p>
          )}
          {pager.controls(page)}
        </>
      )}
    </Loaded>
  )
}

export function Matches({ words }: { words: string }): JSX.Element {
  const pager = usePager(words)
  const query = useMemory(useScope(), 'dashboard_search', { query: words, kind: 'memory', cursor: pager.cursor })
  return (
    <Loaded query={query}>
      {({ hits, ...page }) => (
        <>
          {hits.map(hit => {
            const {
              place: [entity_path = '', key = ''],
              text,
              freshness,
              conflict = false,
            } = hit
            return (
              <div key={`${entity_path}#${key}`} onClickCapture={() => markOnOpening(hit)}>
                <KeyRow one={{ entity_path, key, excerpt: text, freshness, conflict }} />
              </div>
            )
          })}
          {hits.length === 0 && <p class="none">Nothing matches.</p>}
          {pager.controls(page)}
        </>
      )}
    </Loaded>
  )
}
