import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { go } from '../data/route.ts'
import { Button, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { usePager } from '../ui/pager.tsx'
import { Choice, Empty, Loaded, Name, Split, Time } from '../ui/parts.tsx'
import { shownName } from '../ui/words.ts'
import { OpenNote } from './open-note.tsx'

export function Notes({ within: [chosen, line] }: { within: string[] }): JSX.Element {
  const { room_id, writable, href } = useRoom()
  const pager = usePager()
  const query = useQuery('note_read', { room_id, cursor: pager.cursor })
  const start = (): Promise<boolean> =>
    ask({
      title: 'Start a note',
      action: 'Start',
      body: (
        <Field label="Name" hint="Agents open the note by this name.">
          <input name="name" required maxLength={128} placeholder="plan" />
        </Field>
      ),
      async submit({ text }) {
        const { name } = await call('note_edit', { room_id, name: text('name') ?? '', append: '' })
        go(href('notes', name))
      },
    })
  const list = (
    <>
      {writable && (
        <div class="tools">
          <Button icon="plus" onClick={start}>
            New note
          </Button>
        </div>
      )}
      <Loaded query={query}>
        {({ notes = [], ...page }) => (
          <>
            {notes
              .toSorted((a, b) => a.name.localeCompare(b.name))
              .map(({ name, author, at }) => (
                <Choice key={name} href={href('notes', name)} current={name === chosen}>
                  <p class="line">
                    <Name of={{ name }} />
                  </p>
                  <p class="meta">
                    <bdi>{shownName(author)}</bdi>
                    <Time at={at} />
                  </p>
                </Choice>
              ))}
            {notes.length === 0 && <p class="none">No notes yet.</p>}
            {pager.controls(page)}
          </>
        )}
      </Loaded>
    </>
  )
  return (
    <Split list={list} back={href('notes')} open={chosen !== undefined}>
      {chosen === undefined ? (
        <Empty icon="note" title="Write together">
          <p>
            A note is Markdown that people and agents edit at once, such as a plan or an interface contract. Edits made
            offline merge later.
          </p>
        </Empty>
      ) : (
        <OpenNote key={chosen} name={chosen} line={Number(line) || undefined} />
      )}
    </Split>
  )
}
