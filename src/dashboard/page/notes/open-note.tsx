import type { JSX } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import type { ShownLock } from '../../../features/locks/shown.ts'
import { call } from '../data/api.ts'
import { useLive } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { useStore } from '../data/store.ts'
import { Button, Tabs } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Badge, Loaded, Name, Notice, type Tone } from '../ui/parts.tsx'
import type { Editor } from './editor.ts'
import { NoteSession, type NoteState } from './session.ts'

type Open = typeof import('./editor.ts').openEditor

const STATUS: Record<NoteState['status'], [string, Tone]> = {
  opening: ['Opening', 'plain'],
  rebuilt: ['Opening', 'plain'],
  saving: ['Saving', 'plain'],
  saved: ['Saved', 'good'],
  offline: ['Offline', 'warn'],
  refused: ['Not saved', 'bad'],
}

function Source({
  session,
  open,
  name,
  editable,
}: {
  session: NoteSession
  open: Open
  name: string
  editable: boolean
}): JSX.Element {
  const parent = useRef<HTMLDivElement>(null)
  const editor = useRef<Editor | undefined>(undefined)
  useEffect(() => {
    editor.current = open(parent.current as HTMLElement, session, `The note ${name}`)
    return () => editor.current?.destroy()
  }, [session])
  useEffect(() => editor.current?.setEditable(editable), [session, editable])
  return <div class="editor" ref={parent} />
}

function Preview({ session: { text } }: { session: NoteSession }): JSX.Element {
  const [shown, show] = useState(text.toString())
  useEffect(() => {
    const update = (): void => show(text.toString())
    text.observe(update)
    return () => text.unobserve(update)
  }, [text])
  return (
    <div class="editor preview">
      <Markdown text={shown} />
    </div>
  )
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

function Connected({
  session,
  open,
  name,
  reopen,
}: {
  session: NoteSession
  open: Open
  name: string
  reopen(): void
}): JSX.Element {
  const { info, writable } = useRoom()
  const { status, loaded, reason } = useStore(session.state)
  const [mode, setMode] = useState<'Edit' | 'Read'>(writable ? 'Edit' : 'Read')
  const company = useCompany(session)
  useEffect(() => {
    if (status === 'rebuilt') reopen()
  }, [status])
  const lock = (info.locks as ShownLock[]).find(
    ({ resource, status, holder }) =>
      resource === `note:${name}` && status === 'held' && holder.participant_id !== info.you.participant_id,
  )
  const [label, tone] =
    status === 'offline' && session.unsaved ? (['Offline, not saved', 'warn'] as const) : STATUS[status]
  return (
    <div class="note">
      <header class="heading">
        <h2 class="grow">{name}</h2>
        {company.length > 0 && <bdi class="muted">Also here: {company.join(', ')}</bdi>}
        <span role="status">
          <Badge status={label} tone={tone} />
        </span>
        {writable && <Tabs label="Mode" choices={['Edit', 'Read']} chosen={mode} onChoose={setMode} />}
      </header>
      {status === 'refused' && (
        <Notice tone="bad">
          <p>Your latest changes were not saved. {reason}</p>
          <div class="actions">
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
      {loaded &&
        (mode === 'Edit' ? (
          <Source session={session} open={open} name={name} editable={writable && !lock && status !== 'refused'} />
        ) : (
          <Preview session={session} />
        ))}
    </div>
  )
}

/** Edits that are refused after the person has moved on are handed back to them. */
async function leave(session: NoteSession, name: string): Promise<void> {
  const [text, told] = [session.text.toString(), session.state.value.status === 'refused']
  const reason = await session.close()
  if (!reason || told) return
  const body = (
    <>
      <p>{reason}</p>
      <textarea class="code" aria-label="Your text" readOnly rows={10} value={text} />
    </>
  )
  await ask({ title: `Your changes to ${name} were not saved`, body })
}

function Session({ document, ...props }: { document: string; open: Open; name: string; reopen(): void }): JSX.Element {
  const { you } = useRoom().info
  const [session] = useState(() => new NoteSession(document))
  useEffect(() => {
    session.provider.awareness.setLocalStateField('user', { name: you.name, color: '#0f766e', colorLight: '#0f766e33' })
    return () => void leave(session, props.name)
  }, [session])
  return <Connected session={session} {...props} />
}

export function OpenNote({ name }: { name: string }): JSX.Element {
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
      {opened => <Session key={attempt} {...opened} name={name} reopen={() => setAttempt(attempt + 1)} />}
    </Loaded>
  )
}
