import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Author } from '../data/api.ts'
import { useParticipants, useRoom } from '../data/room.ts'
import { useStore } from '../data/store.ts'
import { Button, chooseFiles } from '../ui/controls.tsx'
import { Icon, type IconName } from '../ui/icon.tsx'
import { excerptOf } from '../ui/markdown.tsx'
import { useOptions } from '../ui/options.tsx'
import { Avatar, Name, Notice } from '../ui/parts.tsx'
import { shownName } from '../ui/words.ts'
import { draftOf, type MessageType } from './draft.ts'
import { addresseesOf, completing } from './mentions.ts'

const TYPES: MessageType[] = ['message', 'question', 'answer', 'proposal', 'summary']
const MOST_COMPLETIONS = 6

/** In a closed menu an arrow chooses at once, so it would only ever add the first name. */
function openOnArrow(event: KeyboardEvent): void {
  const select = event.currentTarget as HTMLSelectElement
  if (!event.key.startsWith('Arrow') || !select.showPicker) return
  event.preventDefault()
  select.showPicker()
}

const Chip = ({ text, icon, onRemove }: { text: string; icon?: IconName; onRemove?(): void }): JSX.Element => (
  <span class="chip">
    {icon && <Icon name={icon} />}
    <bdi>{text}</bdi>
    {onRemove && <Button kind="quiet" icon="close" label={`Remove ${text}`} onClick={onRemove} />}
  </span>
)

const without = (ids: readonly string[], { participant_id }: Author): string[] =>
  ids.filter(id => id !== participant_id)

export function Composer({ onSent }: { onSent(): void }): JSX.Element {
  const { room_id, info } = useRoom()
  const draft = draftOf(room_id)
  const state = useStore(draft)
  const { text, type, reply, files, chosen, meant, dropped, sending, errors } = state
  const box = useRef<HTMLTextAreaElement>(null)
  const isOther = ({ participant_id }: Author): boolean => participant_id !== info.you.participant_id
  const reachable: Author[] = useParticipants(chosen.length > 0 || text.includes('@')).filter(isOther)
  const { to, unclear } = addresseesOf(text, reachable, state)

  /** Where the caret was after the last key, while a name may be completed. */
  const [caret, setCaret] = useState<number>()
  const moveTo = useRef<number | undefined>(undefined)
  useLayoutEffect(() => {
    if (moveTo.current !== undefined) box.current?.setSelectionRange(moveTo.current, moveTo.current)
    moveTo.current = undefined
  })
  const mean = (one: Author): void =>
    draft.change({ meant: [...meant, one.participant_id], dropped: without(dropped, one) })
  const { at, among } = completing(text.slice(0, caret ?? 0), reachable)
  function complete(one: Author): void {
    const start = `${text.slice(0, at)}@${one.name} `
    moveTo.current = start.length
    setCaret(undefined)
    draft.change({ text: start + text.slice(caret).replace(/^ /, '') })
    mean(one)
  }
  const names = useOptions(among.slice(0, MOST_COMPLETIONS), text, complete)

  async function send(): Promise<void> {
    box.current?.focus()
    if (await draft.send(to.map(({ participant_id }) => participant_id))) onSent()
  }

  function dropReply(): void {
    draft.change({ reply: undefined, chosen: reply ? without(chosen, reply.author) : chosen })
    box.current?.focus()
  }

  function onKey(event: KeyboardEvent): void {
    if (names.onKey(event) || event.shiftKey || event.isComposing) return
    const { active } = names
    const acts: Record<string, (() => unknown) | undefined> = active
      ? { Tab: () => complete(active), Escape: () => setCaret(undefined) }
      : { Enter: send, Escape: reply && dropReply }
    const act = acts[event.key]
    if (act) event.preventDefault()
    else if (/^(Arrow|Home|End)/.test(event.key)) setCaret(undefined)
    act?.()
  }

  return (
    <form
      class="composer"
      onSubmit={event => {
        event.preventDefault()
        send()
      }}
    >
      {errors.length > 0 && (
        <Notice tone="bad">
          <div class="titled">
            <p class="grow verbatim">{errors.join('\n')}</p>
            <Button kind="quiet" icon="close" label="Dismiss" onClick={() => draft.change({ errors: [] })} />
          </div>
        </Notice>
      )}
      {!names.active &&
        unclear.map(({ name, among }) => (
          <Notice key={name} tone="warn">
            <div class="actions">
              <span>Several go by @{among[0]?.name.slice(0, name.length)}. It reaches none until you choose:</span>
              {among.slice(0, MOST_COMPLETIONS).map(one => (
                <Button key={one.participant_id} onClick={() => mean(one)}>
                  {shownName(one)}
                </Button>
              ))}
            </div>
          </Notice>
        ))}
      <div class="box">
        {names.list('Names', one => (
          <>
            <Avatar {...one} />
            <span class="line">
              <Name of={one} />
            </span>
          </>
        ))}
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
          {...names.attributes}
          value={text}
          onInput={({ currentTarget: { value, selectionStart } }) => {
            setCaret(selectionStart)
            draft.change({ text: value, ...(!value.includes('@') && { meant: [], dropped: [] }) })
          }}
          onKeyDown={onKey}
          onClick={() => setCaret(undefined)}
          onBlur={() => setCaret(undefined)}
        />
        <div class="actions">
          <select
            aria-label="Address to"
            onKeyDown={openOnArrow}
            onChange={({ currentTarget: select }) => {
              draft.change({ chosen: [...chosen, select.value] })
              select.value = ''
            }}
          >
            <option value="">To…</option>
            {info.participants.filter(isOther).map(one => (
              <option key={one.participant_id} value={one.participant_id}>
                {shownName(one)}
              </option>
            ))}
          </select>
          <select
            aria-label="Kind of message"
            value={type}
            onChange={event => draft.change({ type: event.currentTarget.value as MessageType })}
          >
            {TYPES.map(one => (
              <option key={one}>{one}</option>
            ))}
          </select>
          <Button
            kind="quiet"
            icon="attach"
            label="Attach files"
            onClick={() => chooseFiles(picked => draft.attach(picked))}
          />
          {to.map(one => (
            <Chip
              key={one.participant_id}
              text={`@${shownName(one)}`}
              onRemove={
                sending
                  ? undefined
                  : () => draft.change({ chosen: without(chosen, one), dropped: [...dropped, one.participant_id] })
              }
            />
          ))}
          {files.map(file => (
            <Chip key={file} text={file.name} icon="attach" onRemove={sending ? undefined : () => draft.drop(file)} />
          ))}
          <small role="status">{files.length > 0 && sending}</small>
          <button
            type="submit"
            class="primary"
            aria-busy={sending !== undefined}
            disabled={text.trim() === '' && files.length === 0}
          >
            <Icon name="send" /> Send
          </button>
        </div>
      </div>
    </form>
  )
}
