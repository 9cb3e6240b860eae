import type { JSX } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { call, type Result } from '../data/api.ts'
import { pulse } from '../data/pulse.ts'
import { useSettled } from '../data/query.ts'
import { go, route } from '../data/route.ts'
import { Store, useStore } from '../data/store.ts'
import { Button, Tabs } from '../ui/controls.tsx'
import { Icon } from '../ui/icon.tsx'
import { useOptions } from '../ui/options.tsx'
import { usePager } from '../ui/pager.tsx'
import { Notice } from '../ui/parts.tsx'
import { type Hit, hrefOfHit, KINDS, markOnOpening, ShownHit } from './hit.tsx'

const isOpen = new Store(false)
/** Coming back for the next hit needs no typing. */
let lastTyped = ''

type Found = Partial<Result<'dashboard_search'>> & { asked: string; error?: string }

/** It is not live, so that no hit moves while it is being chosen. The last answer stays until the next has come. */
function useHits(input: {
  query: string
  room_id?: string
  kind?: Hit['kind']
  cursor?: string
}): Found & { fresh: boolean } {
  const asked = JSON.stringify(input)
  const [found, setFound] = useState<Found>({ asked: '' })
  useEffect(() => {
    let wanted = true
    const answer = input.query ? call('dashboard_search', input) : Promise.resolve({})
    answer.catch((error: Error) => ({ error: error.message })).then(result => wanted && setFound({ ...result, asked }))
    return () => {
      wanted = false
    }
  }, [asked])
  return { ...found, fresh: found.asked === asked }
}

function Palette(): JSX.Element {
  const { rooms } = useStore(pulse)
  const room = rooms.find(({ room_id }) => route.value[0] === 'room' && room_id === route.value[1])
  const dialog = useRef<HTMLDialogElement>(null)
  const box = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    dialog.current?.showModal()
    box.current?.select()
  }, [])
  const [typed, setTyped] = useState(lastTyped)
  const [tab, setTab] = useState('All')
  const query = useSettled(typed.trim(), 120)
  const pager = usePager(`${tab} ${query}`)
  const kind = (Object.keys(KINDS) as Hit['kind'][]).find(one => KINDS[one].title === tab)
  const found = useHits({ query, room_id: room?.room_id, kind, cursor: pager.cursor })
  const { hits = [], not_searched = [], error, warning } = found
  const isCurrent = found.fresh && query === typed.trim()

  function open(hit: Hit): void {
    const href = hrefOfHit(hit)
    markOnOpening(hit)
    dialog.current?.close()
    if (href === location.hash) route.set([...route.value])
    else go(href)
  }
  const options = useOptions(hits, found.asked, open)
  /** Enter came before the hits for what was typed. */
  const [eager, setEager] = useState(false)
  useEffect(() => {
    if (!eager || !isCurrent) return
    setEager(false)
    if (hits[0]) open(hits[0])
  }, [eager, isCurrent])

  const label = room ? `Search ${room.name}` : 'Search all rooms and private memory'
  const nameOf = ({ room_id }: Hit): string | undefined => rooms.find(one => !room && one.room_id === room_id)?.name
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: a click on the backdrop does what Escape does
    <dialog
      class="palette"
      ref={dialog}
      aria-label="Search"
      onClose={() => isOpen.set(false)}
      onClick={({ target }) => target === dialog.current && dialog.current?.close()}
    >
      <header>
        <Icon name="search" />
        <input
          ref={box}
          role="combobox"
          aria-expanded={hits.length > 0}
          aria-label={label}
          placeholder={label}
          maxLength={1000}
          autocomplete="off"
          {...options.attributes}
          value={typed}
          onInput={({ currentTarget: { value } }) => {
            lastTyped = value
            setTyped(value)
            setEager(false)
          }}
          onKeyDown={event =>
            event.key === 'Enter' && !isCurrent && !event.isComposing ? setEager(true) : options.onKey(event)
          }
        />
        <Button kind="quiet" icon="close" label="Close" onClick={() => dialog.current?.close()} />
      </header>
      <Tabs
        label="Kind"
        choices={['All', ...Object.values(KINDS).map(({ title }) => title)]}
        chosen={tab}
        onChoose={choice => {
          setTab(choice)
          box.current?.focus()
        }}
      />
      {error && <Notice tone="bad">{error}</Notice>}
      {warning && <Notice tone="warn">{warning}</Notice>}
      {not_searched.length > 0 && (
        <Notice tone="warn">Not searched, because their text is not here yet: {not_searched.join(', ')}</Notice>
      )}
      {options.list('Results', hit => (
        <ShownHit hit={hit} room={nameOf(hit)} />
      ))}
      {hits.length === 0 && !error && (
        <p class="none" role="status">
          {found.hits
            ? 'Nothing matches. Try fewer words, or other ones.'
            : 'Ask in your own words, or give a name, a path or a number.'}
        </p>
      )}
      <footer>
        <small>
          <kbd>↑</kbd> <kbd>↓</kbd> choose <kbd>Enter</kbd> open <kbd>Esc</kbd> close
        </small>
        {pager.controls(found)}
      </footer>
    </dialog>
  )
}

function onKey(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey, defaultPrevented, target } = event
  const isTyping = (target as Element).closest('input, textarea, select, [contenteditable]') !== null
  const isAsked = ctrlKey || metaKey ? key === 'k' && !altKey : key === '/' && !isTyping
  if (!isAsked || defaultPrevented || document.querySelector('dialog[open]:not(.palette)')) return
  event.preventDefault()
  isOpen.set(true)
}

/** Searches the open room from any of its views, and outside a room everything. */
export function Search(): JSX.Element | null {
  useEffect(() => {
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])
  return useStore(isOpen) ? <Palette /> : null
}

export const SearchButton = (): JSX.Element => (
  <button
    type="button"
    class="finder"
    aria-label="Search"
    aria-keyshortcuts="/ Control+K Meta+K"
    onClick={() => isOpen.set(true)}
  >
    <Icon name="search" /> Search <kbd>/</kbd>
  </button>
)
