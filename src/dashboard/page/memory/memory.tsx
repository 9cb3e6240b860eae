import type { ComponentChildren, JSX } from 'preact'
import { useState } from 'preact/hooks'
import { call } from '../data/api.ts'
import { useQuery, useSettled } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { hrefOf } from '../data/route.ts'
import { Button, SearchBox, Tabs } from '../ui/controls.tsx'
import { Empty, Loaded, Split } from '../ui/parts.tsx'
import { report } from '../ui/toasts.tsx'
import { Key } from './key.tsx'
import { Level, Matches, Review } from './lists.tsx'
import { PrivateMark } from './marks.tsx'
import { PRIVATE, type Scope, ScopeContext } from './scope.ts'
import { addMemory } from './writing.tsx'

interface BrowserProps {
  scope: Scope
  within: string[]
  /** Says what the stale findings were compared with. Without it there is no such list. */
  comparison?: ComponentChildren
  /** Shown while no key is open. */
  children: ComponentChildren
}

function Browser({ scope, within: [path, key], comparison, children }: BrowserProps): JSX.Element {
  const [typed, setTyped] = useState('')
  const [tab, setTab] = useState<'All' | 'Stale' | 'Conflicts'>('All')
  const words = useSettled(typed.trim())
  const lists = {
    All: <Level shown={path} />,
    Stale: (
      <>
        {comparison}
        {scope.clone && <Review key={scope.clone} list="stale" />}
      </>
    ),
    Conflicts: <Review list="conflicts" />,
  }
  const list = (
    <>
      <div class="tools">
        <SearchBox label="Search memory" value={typed} onInput={setTyped} />
        {scope.writable && <Button icon="plus" label="Add a memory" onClick={() => addMemory(scope, path)} />}
        {!words && (
          <Tabs
            label="Show"
            choices={comparison ? ['All', 'Stale', 'Conflicts'] : ['All', 'Conflicts']}
            chosen={tab}
            onChoose={setTab}
          />
        )}
      </div>
      {words ? <Matches words={words} /> : lists[tab]}
    </>
  )
  return (
    <ScopeContext.Provider value={scope}>
      <div class="memory">
        <Split list={list} back={scope.href(...(path ? [path] : []))} open={key !== undefined}>
          {path === undefined || key === undefined ? (
            children
          ) : (
            <Key key={`${scope.clone} ${path}#${key}`} address={{ entity_path: path, key }} />
          )}
        </Split>
      </div>
    </ScopeContext.Provider>
  )
}

function Comparison({ clones, onChoose }: { clones: string[]; onChoose(clone: string): void }): JSX.Element {
  if (clones.length === 0)
    return (
      <p class="none">
        Findings are compared with a tied clone of the room's repository, and this machine has none. In any checkout,{' '}
        <code>roomd memory stale</code> lists them.
      </p>
    )
  return (
    <div class="comparison">
      <small>Compared with the files in</small>
      {clones.length === 1 ? (
        <code>{clones[0]}</code>
      ) : (
        <select aria-label="Clone" value={clones[0]} onChange={event => onChoose(event.currentTarget.value)}>
          {clones.toSorted().map(clone => (
            <option key={clone}>{clone}</option>
          ))}
        </select>
      )}
    </div>
  )
}

export function Memory({ within }: { within: string[] }): JSX.Element {
  const { room_id, info, writable, href } = useRoom()
  const query = useQuery('dashboard_clones', { room_id })
  if (info.topics.length === 0)
    return (
      <Empty icon="memory" title="This room has no topics">
        <p>Its owner or an admin can add one under Manage.</p>
      </Empty>
    )
  const choose = (clone: string): unknown => call('dashboard_clone', { room_id, clone }).then(query.refresh, report)
  return (
    <Loaded query={query}>
      {({ clones }) => (
        <Browser
          scope={{
            room_id,
            writable,
            topics: info.topics,
            clone: clones[0],
            href: (...words) => href('memory', ...words),
          }}
          within={within}
          comparison={<Comparison clones={clones} onChoose={choose} />}
        >
          <Empty icon="memory" title="What the room remembers">
            <p>
              Agents keep facts, decisions and lessons under the room's topics. Choose a key to see its value, its files
              and its history.
            </p>
          </Empty>
        </Browser>
      )}
    </Loaded>
  )
}

const OWN: Scope = { room_id: PRIVATE, writable: true, href: (...words) => hrefOf('memory', ...words) }

export const PrivateMemory = ({ within }: { within: string[] }): JSX.Element => (
  <>
    <header class="bar">
      <h1>Private memory</h1>
      <PrivateMark />
    </header>
    <Browser scope={OWN} within={within}>
      <Empty icon="private" title="What only you remember">
        <p>Your agents and your linked devices share this. No room can read it, and what you write here stays here.</p>
      </Empty>
    </Browser>
  </>
)
