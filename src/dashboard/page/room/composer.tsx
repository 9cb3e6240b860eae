import type { JSX } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { type Author, call, type Input, type Result, upload } from '../data/api.ts'
import { type Info, useParticipants, useRoom } from '../data/room.ts'
import { Button, chooseFiles } from '../ui/controls.tsx'
import { Icon } from '../ui/icon.tsx'
import { excerptOf } from '../ui/markdown.tsx'
import { Name, Notice } from '../ui/parts.tsx'
import { shownName } from '../ui/words.ts'

export type Message = Result<'dashboard_discussion'>['items'][number]

type MessageType = NonNullable<Input<'send_text'>['message_type']>
const TYPES: MessageType[] = ['message', 'question', 'answer', 'proposal', 'summary']

/** Says whose agent it is, unless its label does. */
export function labelOf({ members }: Info, { name, label, member_id }: Author): string {
  const person = members.find(member => member.member_id === member_id)
  return label ?? (!person || person.name === name ? name : `${name} (${shownName(person)})`)
}

/** Those whose name or label follows an @ in the text, the longest name winning at each. */
const mentionedIn = (text: string, others: readonly Author[]): Author[] =>
  text
    .toLowerCase()
    .split(/(?<![\p{L}\p{N}])@/u)
    .slice(1)
    .flatMap(rest => {
      const starts = (name: string): boolean =>
        rest.startsWith(name.toLowerCase()) && !/^[\p{L}\p{N}-]/u.test(rest.slice(name.length))
      const by = (nameOf: (one: Author) => string): Author[] => {
        const named = others.filter(one => starts(nameOf(one)))
        return named.filter(one => named.every(other => nameOf(other).length <= nameOf(one).length))
      }
      const labelled = by(({ name, label }) => label ?? name)
      return labelled.length > 0 ? labelled : by(({ name }) => name)
    })

/** In a closed menu an arrow chooses at once, so it would only ever add the first name. */
function openOnArrow(event: KeyboardEvent): void {
  const select = event.currentTarget as HTMLSelectElement
  if (!event.key.startsWith('Arrow') || !select.showPicker) return
  event.preventDefault()
  select.showPicker()
}

const Chip = ({ text, onRemove }: { text: string; onRemove?(): void }): JSX.Element => (
  <span class="chip">
    <bdi>{text}</bdi>
    {onRemove && <Button kind="quiet" icon="close" label={`Remove ${text}`} onClick={onRemove} />}
  </span>
)

export function Composer({ reply, onDone, onSent }: { reply?: Message; onDone(): void; onSent(): void }): JSX.Element {
  const { room_id, info } = useRoom()
  const draft = `draft ${room_id}`
  const [text, setText] = useState(sessionStorage.getItem(draft) ?? '')
  const [chosen, setChosen] = useState<string[]>([])
  const [type, setType] = useState<MessageType>('message')
  const [files, setFiles] = useState<{ attachment_id: string; name: string }[]>([])
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({})
  const box = useRef<HTMLTextAreaElement>(null)
  useEffect(() => sessionStorage.setItem(draft, text), [draft, text])
  useEffect(() => {
    if (!reply) return
    setChosen([reply.author.participant_id])
    box.current?.focus()
  }, [reply])
  const isOther = ({ participant_id }: Author): boolean => participant_id !== info.you.participant_id
  const others = info.participants.filter(isOther)
  const reachable = useParticipants(reply !== undefined || text.includes('@')).filter(isOther)
  const mentioned = mentionedIn(text, reachable)
  const to = reachable.filter(one => mentioned.includes(one) || chosen.includes(one.participant_id))

  async function send(): Promise<void> {
    if (state.busy || text.trim() === '') return
    setState({ busy: true })
    box.current?.focus()
    try {
      const addressed_to = to.map(({ participant_id }) => participant_id)
      const attachments = files.map(({ attachment_id }) => attachment_id)
      await call('send_text', {
        room_id,
        text,
        message_type: type,
        addressed_to,
        reply_to: reply?.message_id,
        attachments,
      })
      // Whatever was typed while it was on its way stays.
      setText(now => (now.startsWith(text) ? now.slice(text.length) : now))
      setChosen([])
      setFiles([])
      setType('message')
      setState({})
      onDone()
      onSent()
    } catch (error) {
      setState({ error: (error as Error).message })
    }
  }

  function dropReply(): void {
    onDone()
    box.current?.focus()
  }

  async function attach(picked: File[]): Promise<void> {
    for (const file of picked) {
      const attached = await upload('attach', file, { room_id })
      setFiles(before => [...before, attached])
    }
  }

  return (
    <form
      class="composer"
      onSubmit={event => {
        event.preventDefault()
        send()
      }}
    >
      {state.error && <Notice tone="bad">{state.error}</Notice>}
      <div class="box">
        {reply && (
          <div class="replying">
            <p class="quoted line grow">
              <Icon name="reply" /> <Name of={reply.author} /> {excerptOf(reply.text)}
            </p>
            <Button kind="quiet" icon="close" label="Do not reply" onClick={dropReply} />
          </div>
        )}
        <textarea
          ref={box}
          aria-label="Message"
          placeholder="Write in Markdown. @name addresses someone. Shift+Enter starts a line."
          value={text}
          onInput={event => setText(event.currentTarget.value)}
          onKeyDown={event => {
            const act = event.key === 'Enter' ? send : event.key === 'Escape' && reply && dropReply
            if (!act || event.shiftKey || event.isComposing) return
            event.preventDefault()
            act()
          }}
        />
        <div class="actions">
          <select
            aria-label="Address to"
            onKeyDown={openOnArrow}
            onChange={({ currentTarget: select }) => {
              setChosen([...chosen, select.value])
              select.value = ''
            }}
          >
            <option value="">To…</option>
            {others.map(one => (
              <option key={one.participant_id} value={one.participant_id}>
                {labelOf(info, one)}
              </option>
            ))}
          </select>
          <select
            aria-label="Kind of message"
            value={type}
            onChange={event => setType(event.currentTarget.value as MessageType)}
          >
            {TYPES.map(one => (
              <option key={one}>{one}</option>
            ))}
          </select>
          <Button kind="quiet" icon="attach" label="Attach files" onClick={() => chooseFiles(attach)} />
          {to.map(one => (
            <Chip
              key={one.participant_id}
              text={`@${labelOf(info, one)}`}
              onRemove={
                mentioned.includes(one) ? undefined : () => setChosen(chosen.filter(id => id !== one.participant_id))
              }
            />
          ))}
          {files.map(file => (
            <Chip
              key={file.attachment_id}
              text={file.name}
              onRemove={() => setFiles(files.filter(other => other !== file))}
            />
          ))}
          <button type="submit" class="primary" aria-busy={state.busy} disabled={text.trim() === ''}>
            <Icon name="send" /> Send
          </button>
        </div>
      </div>
    </form>
  )
}
