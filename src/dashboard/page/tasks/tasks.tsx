import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { useSettled } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Store, useStore } from '../data/store.ts'
import { Button, SearchBox, Tabs } from '../ui/controls.tsx'
import { Split } from '../ui/parts.tsx'
import { Board, Holders } from './board.tsx'
import { createTask } from './editing.tsx'
import { Graph } from './graph.tsx'
import { OneTask } from './task.tsx'

const WAYS = ['Board', 'Dependencies', 'Who has what'] as const
/** It outlasts a visit to another view. */
const shownAs = new Store<(typeof WAYS)[number]>('Board')

export function Tasks({ within: [id] }: { within: string[] }): JSX.Element {
  const room = useRoom()
  const way = useStore(shownAs)
  const [typed, setTyped] = useState('')
  const match = useSettled(typed)
  const overview = (
    <>
      <div class="tools">
        <Tabs label="Show" choices={WAYS} chosen={way} onChoose={way => shownAs.set(way)} />
        {way !== 'Dependencies' && <SearchBox label="Filter" value={typed} onInput={setTyped} />}
        {room.writable && (
          <Button kind="primary" icon="plus" onClick={() => createTask(room)}>
            New task
          </Button>
        )}
      </div>
      {way === 'Board' && <Board match={match} chosen={id} />}
      {way === 'Dependencies' && <Graph chosen={id} />}
      {way === 'Who has what' && <Holders match={match} chosen={id} />}
    </>
  )
  return (
    <div class="tasks">
      <Split list={overview} back={room.href('tasks')} open={id !== undefined}>
        {id && <OneTask key={id} task_id={id} />}
      </Split>
    </div>
  )
}
