import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { call, type Result } from '../data/api.ts'
import { enter } from '../data/enter.ts'
import { useLive, useSettled } from '../data/query.ts'
import { showLink } from '../manage/links.tsx'
import { DHT_COST } from '../manage/travel.tsx'
import { Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { confirming, manage } from '../ui/impact.tsx'
import { showRemarks } from '../ui/remarks.tsx'
import { report, toast } from '../ui/toasts.tsx'
import { count } from '../ui/words.ts'

const pathsIn = (typed: string = ''): string[] => typed.split(',').flatMap(path => path.trim() || [])

function RoomFields(): JSX.Element {
  const [title, setTitle] = useState('')
  const [typed, setTyped] = useState('')
  const [access, setAccess] = useState('link')
  const [picked, setPicked] = useState<string[]>([])
  const phrase = useSettled(`${title} ${pathsIn(typed).at(-1) ?? ''}`.trim())
  const suggested =
    useLive(phrase, undefined, async () => (phrase ? (await call('room_suggest', { phrase })).topics : [])).data ?? []
  const offered = [
    ...new Set([
      ...picked,
      ...suggested
        .filter(({ room_id }) => room_id === null)
        .slice(0, 6)
        .map(({ entity_path }) => entity_path),
    ]),
  ].sort()
  return (
    <>
      <Field label="Title" argument="display_name">
        <input
          name="title"
          required
          maxLength={128}
          placeholder="Checkout rewrite"
          onInput={event => setTitle(event.currentTarget.value)}
        />
      </Field>
      <Field
        label="Topics"
        argument="entity_paths"
        hint="Separated by commas. Memory under these paths is shared, with its history. shop/** takes in all beneath shop. All else stays private."
      >
        <input
          name="topics"
          placeholder="shop/checkout, shop/payments"
          onInput={event => setTyped(event.currentTarget.value)}
        />
      </Field>
      {offered.length > 0 && (
        <fieldset class="choices">
          <legend>From your memory</legend>
          {offered.map(path => {
            const memories = suggested.find(({ entity_path }) => entity_path === path)?.memories
            const toggle = (): void =>
              setPicked(picked.includes(path) ? picked.filter(other => other !== path) : [...picked, path])
            return (
              <label key={path}>
                <input type="checkbox" name="picked" value={path} checked={picked.includes(path)} onChange={toggle} />
                <code>{path}</code> {memories !== undefined && <small>{count(memories, 'memory', 'memories')}</small>}
              </label>
            )
          })}
        </fieldset>
      )}
      <Field label="Who can join">
        <select name="access" onChange={event => setAccess(event.currentTarget.value)}>
          <option value="link">Anyone with the link, for 7 days</option>
          <option value="private">Only those I invite or approve</option>
          <option value="open">Anyone who knows the room's id</option>
        </select>
      </Field>
      {access === 'open' && (
        <div class="choices">
          <label>
            <input type="checkbox" name="dht" /> Let people find it on the DHT
          </label>
          <small>
            An id holds no address. Without the DHT, only those who use the same relay as you can find the room by it.
            With it, members join a public network. {DHT_COST}
          </small>
        </div>
      )}
    </>
  )
}

export const createRoom = (): Promise<boolean> =>
  ask({
    title: 'Create a room',
    body: <RoomFields />,
    action: 'Create',
    async submit({ text, all }) {
      const input = {
        display_name: text('title') ?? '',
        entity_paths: [...new Set([...pathsIn(text('topics')), ...all('picked')])],
        access: text('access') as 'link' | 'private' | 'open',
        dht: text('dht') !== undefined,
      }
      const room = await confirming('Create and share', confirmed => call('room_create', { ...input, ...confirmed }))
      if (!room) return false
      enter(room.room_id)
      if (room.link) showLink({ ...room, link: room.link })
      else showRemarks('The room is ready', room)
      return true
    },
  })

function JoinFields(): JSX.Element {
  const [isId, setIsId] = useState(false)
  return (
    <>
      <Field
        label="Link or room id"
        hint="From then on, memory that you and your agents write under the room's topics is shared with it."
      >
        <textarea
          name="room"
          class="code"
          required
          rows={4}
          spellcheck={false}
          placeholder="Paste the link that you were sent"
          onInput={event => setIsId(/\b[0-9a-f]{64}\s*$/i.test(event.currentTarget.value))}
        />
      </Field>
      {isId && (
        <label>
          <input type="checkbox" name="dht" /> Look for it on the public DHT, whose nodes learn my IP address
        </label>
      )}
      <label>
        <input type="checkbox" name="history" /> Also share what I wrote under its topics before
      </label>
    </>
  )
}

/** A cancellation can overtake its join, or come too late for it. */
async function cancelJoin(room: string, answered: Promise<unknown>): Promise<void> {
  const withdraw = (): Promise<Result<'dashboard_cancel_join'>> => call('dashboard_cancel_join', { room })
  const first = await withdraw()
  const { room_id, was } = first.was === 'unknown' ? await answered.then(withdraw, withdraw) : first
  if (was !== 'member') return toast({ title: 'The join is cancelled' })
  await manage(
    'Leave the room',
    { room_id, action: 'leave', scope: 'member', confirm: true },
    'It was too late to cancel: you are a member already. If you leave, you need a new link to come back.',
  )
}

export function joinRoom(): Promise<boolean> {
  let underWay: { room: string; answered: Promise<unknown> } | undefined
  let isCancelled = false
  return ask({
    title: 'Join a room',
    action: 'Join',
    body: <JoinFields />,
    async submit({ text }) {
      const room = text('room')?.replace(/^roomd join\s+/, '') ?? ''
      const input = { room, share_history: text('history') !== undefined, dht: text('dht') !== undefined }
      const answered = confirming('Join', confirmed => call('room_join', { ...input, ...confirmed }))
      underWay = { room, answered }
      const joined = await answered
      if (!joined || isCancelled) return false
      enter(joined.room_id)
      showRemarks('About this room', { notice: joined.notice })
      return true
    },
    cancel() {
      isCancelled = true
      if (underWay) cancelJoin(underWay.room, underWay.answered).catch(report)
    },
  })
}
