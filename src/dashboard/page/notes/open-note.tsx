import type { JSX } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import type { ShownLock } from '../../../features/locks/shown.ts'
import { call } from '../data/api.ts'
import { useEvery, useLive, useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { go, route } from '../data/route.ts'
import { useStore } from '../data/store.ts'
import { Button, Tabs } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { perform } from '../ui/impact.tsx'
import { Badge, Loaded, Name, Notice, type Tone } from '../ui/parts.tsx'
import { type Open, Preview, Source } from './panes.tsx'
import { NoteSession, type NoteState } from './session.ts'

const STATUS: Record<NoteState['status'], [string, Tone]> = {
  opening: ['Opening', 'plain'],
  rebuilt: ['Opening', 'plain'],
  saving: ['Saving', 'plain'],
  saved: ['Saved', 'good'],
  offline: ['Offline', 'warn'],
  refused: ['Not saved', 'bad'],
}

function useCompany({ provider: { awareness } }: NoteSession): string[] {
  const [names, setNames] = useState<string[]>([])
  useEffect(() => {
    const update = (): void => {
      const others = [...awareness.getStates()].filter(([client]) => client !== awareness.clientID)
      setNames([...new Set(others.flatMap(([, { user }]) => (typeof user?.name === 'string' ? user.name : [])))])
    }
    update()
    awareness.on('change', update)
    return () => awareness.off('change', update)
  }, [awareness])
  return names
}

/** Another's lock on the note. It may run out with no word from the daemon. */
function useLock(name: string): ShownLock | undefined {
  const { locks, you } = useRoom().info
  const [, redraw] = useState({})
  const lock = (locks as ShownLock[]).find(
    ({ resource, status, holder, expires_at }) =>
      resource === `note:${name}` &&
      status === 'held' &&
      holder.participant_id !== you.participant_id &&
      Date.parse(expires_at) > Date.now(),
  )
  useEvery(lock !== undefined && 1000, () => redraw({}))
  return lock
}

/** For a note without text, which may be one that has been deleted. */
function IfMissing({ name }: { name: string }): JSX.Element | null {
  const { room_id, writable } = useRoom()
  const isMissing = useQuery('note_read', { room_id, name }).error?.code === 'not_found'
  return isMissing ? (
    <Notice tone="plain">
      This note has been deleted, or was never started. {writable && 'Typing here starts it.'}
    </Notice>
  ) : null
}

interface NoteProps {
  open: Open
  name: string
  line?: number
  reopen(): void
}

function Connected({ session, open, name, line, reopen }: NoteProps & { session: NoteSession }): JSX.Element {
  const { room_id, writable, href } = useRoom()
  const { status, loaded, reason, final } = useStore(session.state)
  const [reading, setReading] = useState(!writable && !line)
  const company = useCompany(session)
  const lock = useLock(name)
  useEffect(() => {
    if (status === 'rebuilt') reopen()
  }, [status])
  useEffect(() => {
    if (line) setReading(false)
  }, [useStore(route)])
  const [label, tone] =
    status === 'offline' && session.unsaved ? (['Offline, not saved', 'warn'] as const) : STATUS[status]
  const source = writable ? 'Edit' : 'Source'
  async function remove(): Promise<void> {
    if (await perform('Delete the note', 'note_delete', { room_id, name })) go(href('notes'))
  }
  return (
    <div class="note">
      <header class="heading">
        <h2 class="grow">{name}</h2>
        {company.length > 0 && <bdi class="muted">Also here: {company.join(', ')}</bdi>}
        <span role="status">
          <Badge status={label} tone={tone} />
        </span>
        <Tabs
          label="Mode"
          choices={[source, 'Read']}
          chosen={reading ? 'Read' : source}
          onChoose={mode => setReading(mode === 'Read')}
        />
        {writable && <Button kind="quiet" icon="trash" label="Delete this note" onClick={remove} />}
      </header>
      {status === 'refused' && (
        <Notice tone="bad">
          <p>
            Your latest changes were not saved. {reason} {!final && lock && 'They are saved when the lock ends.'}
          </p>
          <div class="actions">
            {!final && <Button onClick={() => session.retry()}>Save again</Button>}
            <Button icon="copy" onClick={() => navigator.clipboard.writeText(session.text.toString())}>
              Copy my text
            </Button>
            <Button onClick={reopen}>Discard them and reopen</Button>
          </div>
        </Notice>
      )}
      {lock && status !== 'refused' && (
        <Notice tone="warn">
          <Name of={lock.holder} /> has locked this note{lock.reason && `: ${lock.reason}`}
        </Notice>
      )}
      {status === 'saved' && session.text.length === 0 && <IfMissing name={name} />}
      {loaded && (
        <Source
          session={session}
          open={open}
          name={name}
          line={line}
          hidden={reading}
          editable={writable && !lock && !final}
        />
      )}
      {loaded && reading && <Preview session={session} />}
    </div>
  )
}

/** Edits that stay refused when the person moves on are handed back to them. */
async function leave(session: NoteSession, name: string, discarded: boolean): Promise<void> {
  const text = session.text.toString()
  const reason = await session.close()
  if (!reason || discarded) return
  const body = (
    <>
      <p>{reason}</p>
      <textarea class="code" aria-label="Your text" readOnly rows={10} value={text} />
    </>
  )
  await ask({ title: `Your changes to ${name} were not saved`, body })
}

function Session({ document, reopen, ...props }: NoteProps & { document: string }): JSX.Element {
  const { you } = useRoom().info
  const [session] = useState(() => new NoteSession(document))
  const discarded = useRef(false)
  useEffect(() => {
    session.provider.awareness.setLocalStateField('user', { name: you.name, color: '#0f766e', colorLight: '#0f766e33' })
    return () => void leave(session, props.name, discarded.current)
  }, [session])
  const discard = (): void => {
    discarded.current = true
    reopen()
  }
  return <Connected session={session} {...props} reopen={discard} />
}

export function OpenNote({ name, line }: { name: string; line?: number }): JSX.Element {
  const { room_id } = useRoom()
  const [attempt, setAttempt] = useState(0)
  const query = useLive<{ document: string; open: Open }>(`${name} ${attempt}`, room_id, async last => {
    if (last) return last
    const [{ documents }, { openEditor }] = await Promise.all([
      call('yjs_address', { room_id, note: name }),
      import('./editor.ts'),
    ])
    return { document: documents[0] as string, open: openEditor }
  })
  return (
    <Loaded query={query}>
      {opened => <Session key={attempt} {...opened} name={name} line={line} reopen={() => setAttempt(attempt + 1)} />}
    </Loaded>
  )
}
