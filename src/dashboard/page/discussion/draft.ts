import { orUndefined } from '../../../base/errors.ts'
import { type Author, call, Failure, type Input, upload } from '../data/api.ts'
import { Store } from '../data/store.ts'
import type { Addressing } from './mentions.ts'

const MOST_FILES = 16

export type MessageType = NonNullable<Input<'dashboard_send'>['message_type']>

/** What a reload keeps. */
interface Written extends Addressing {
  text: string
  type: MessageType
  reply?: { message_id: string; author: Author; text: string }
  /** A send whose outcome is not known: what it said, and when it began. */
  tried?: { message: string; at: number }
}

export interface DraftState extends Written {
  /** They stay in the browser until the message is sent. */
  files: File[]
  /** What a send is doing now. */
  sending?: string
  errors: string[]
}

const EMPTY: Written = {
  text: '',
  type: 'message',
  chosen: [],
  meant: [],
  dropped: [],
  reply: undefined,
  tried: undefined,
}

const about = (file: File, error: unknown): string => `${file.name} was not attached. ${(error as Error).message}`

/** One room's unsent message. It outlives the view, and so does a send that is under way. */
export class Draft extends Store<DraftState> {
  /** Whether all the files that were being checked have passed. */
  #checking?: Promise<boolean>

  constructor(private readonly room_id: string) {
    const saved = orUndefined(() => JSON.parse(sessionStorage.getItem(`unsent ${room_id}`) ?? '{}'))
    super({ ...EMPTY, ...saved, files: [], errors: [] })
    this.on(({ files: _files, sending: _sending, errors: _errors, ...written }) =>
      // A full storage costs only the copy for a reload.
      orUndefined(() => sessionStorage.setItem(`unsent ${room_id}`, JSON.stringify(written))),
    )
    addEventListener('beforeunload', event => this.value.files.length > 0 && event.preventDefault())
  }

  change(change: Partial<DraftState>): void {
    this.set({ ...this.value, ...change })
  }

  drop(file: File): void {
    this.change({ files: this.value.files.filter(other => other !== file) })
  }

  /** This machine's daemon checks each file at once, and shares none. */
  attach(picked: readonly File[]): void {
    const fitting = picked.slice(0, MOST_FILES - this.value.files.length)
    const errors = picked.slice(fitting.length).map(file => about(file, Error(`A message takes ${MOST_FILES} files.`)))
    this.change({ files: [...this.value.files, ...fitting], errors })
    const checking = Promise.all([this.#checking ?? true, ...fitting.map(file => this.#check(file))]).then(passed => {
      if (this.#checking === checking) this.#checking = undefined
      return passed.every(Boolean)
    })
    this.#checking = checking
  }

  /** Gives whether it was sent. If not, the draft is as it was, and has the reason. */
  async send(addressed_to: string[]): Promise<boolean> {
    const { text, type, reply, files, sending } = this.value
    if (sending || (text.trim() === '' && files.length === 0)) return false
    const { room_id } = this
    const message = {
      room_id,
      text: text.trim() === '' ? files.map(({ name }) => name).join(', ') : text,
      message_type: type,
      addressed_to,
      reply_to: reply?.message_id,
    }
    this.change({ sending: 'Sending…', errors: [] })
    try {
      if ((await this.#checking) === false) return false
      if (files.length > 0) await call('dashboard_check_text', { text: message.text })
      const attachments: string[] = []
      for (const file of files) attachments.push(await this.#upload(file))
      await this.#post({ ...message, attachments })
      // Whatever was typed or picked while it was on its way stays.
      const now = this.value
      const rest = now.text.startsWith(text) ? now.text.slice(text.length) : now.text
      const nextReply = now.reply !== reply && { reply: now.reply, chosen: now.chosen }
      this.change({ ...EMPTY, ...nextReply, text: rest, files: now.files.filter(file => !files.includes(file)) })
      return true
    } catch (error) {
      this.change({ errors: [(error as Error).message] })
      return false
    } finally {
      this.change({ sending: undefined })
    }
  }

  async #check(file: File): Promise<boolean> {
    try {
      await upload('dashboard_check_file', file, { room_id: this.room_id })
    } catch (error) {
      // Sending checks it again, once the daemon is back.
      if ((error instanceof Failure && error.code === 'unreachable') || !this.value.files.includes(file)) return true
      this.drop(file)
      this.change({ errors: [...this.value.errors, about(file, error)] })
      return false
    }
    return true
  }

  async #upload(file: File): Promise<string> {
    this.change({ sending: `Uploading ${file.name}…` })
    const { attachment_id } = await upload('attach', file, { room_id: this.room_id }).catch(error => {
      throw new Error(`${about(file, error)} The message was not sent.`)
    })
    return attachment_id
  }

  async #post(input: Input<'dashboard_send'>): Promise<void> {
    const [message, { tried }] = [JSON.stringify(input), this.value]
    const first_tried = tried?.message === message ? tried.at : undefined
    this.change({ tried: { message, at: first_tried ?? Date.now() } })
    await call('dashboard_send', { ...input, first_tried })
  }
}

const drafts = new Map<string, Draft>()

export function draftOf(room_id: string): Draft {
  const draft = drafts.get(room_id) ?? new Draft(room_id)
  drafts.set(room_id, draft)
  return draft
}
