import * as decoding from 'lib0/decoding'
import * as encoding from 'lib0/encoding'
import { writeSyncStep1 } from 'y-protocols/sync'
import { messageAuth, messageSync, type WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'
import { providerFor } from '../data/pulse.ts'
import { Store } from '../data/store.ts'

const REBUILT = 4409

export interface NoteState {
  status: 'opening' | 'saving' | 'saved' | 'offline' | 'refused' | 'rebuilt'
  /** It has been read once. */
  loaded: boolean
  reason?: string
}

/** One connection to one note, which knows whether all that was typed is on the daemon's disk. */
export class NoteSession {
  readonly doc = new Y.Doc()
  readonly text = this.doc.getText('text')
  readonly provider: WebsocketProvider
  readonly state = new Store<NoteState>({ status: 'opening', loaded: false })
  /** Counts of local edits: made, covered by the question in flight, and confirmed. */
  #made = 0
  #asked?: number
  #saved = 0
  #reason?: string
  readonly #warn = (event: BeforeUnloadEvent): void => {
    if (this.unsaved) event.preventDefault()
  }

  constructor(document: string) {
    const provider = providerFor(document, this.doc)
    this.provider = provider
    provider.messageHandlers[messageAuth] = (_encoder, decoder) => {
      decoding.readVarUint(decoder)
      this.#reason = decoding.readVarString(decoder).replace(/^\w+: /, '')
    }
    this.doc.on('update', (_update, origin) => {
      if (origin === provider) return
      this.#made++
      if (provider.synced) this.#confirm()
    })
    provider.on('sync', synced => {
      if (!synced) return
      this.#saved = this.#asked ?? this.#saved
      this.#asked = undefined
      if (this.unsaved) this.#confirm()
      else this.state.set({ status: 'saved', loaded: true })
    })
    provider.on('connection-close', event => {
      this.#asked = undefined
      const refused = event !== null && event.code >= 4400
      const status = !refused ? 'offline' : event.code === REBUILT && !this.unsaved ? 'rebuilt' : 'refused'
      this.state.set({ ...this.state.value, status, reason: this.#reason })
    })
    addEventListener('beforeunload', this.#warn)
  }

  get unsaved(): boolean {
    return this.#made > this.#saved
  }

  /** Ends the connection once nothing waits to be saved. Gives the reason if something never will be. */
  async close(): Promise<string | undefined> {
    this.provider.awareness.setLocalState(null)
    while (this.unsaved && this.state.value.status !== 'refused')
      await new Promise<void>(resolve => {
        const stop = this.state.on(() => resolve(stop()))
      })
    removeEventListener('beforeunload', this.#warn)
    const lost = this.unsaved ? (this.#reason ?? 'The daemon refused it.') : undefined
    this.provider.destroy()
    this.doc.destroy()
    return lost
  }

  /** The daemon answers a state vector only when all that came before it is saved. */
  #confirm(): void {
    this.#asked = this.#made
    this.provider.synced = false
    this.state.set({ status: 'saving', loaded: true })
    this.provider.ws?.send(
      encoding.encode(encoder => {
        encoding.writeVarUint(encoder, messageSync)
        writeSyncStep1(encoder, this.doc)
      }),
    )
  }
}
