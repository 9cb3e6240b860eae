import * as decoding from 'lib0/decoding'
import * as encoding from 'lib0/encoding'
import { messageYjsSyncStep1, writeSyncStep1, writeSyncStep2 } from 'y-protocols/sync'
import { messageAuth, messageSync, type WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'
import { providerFor } from '../data/pulse.ts'
import { Store } from '../data/store.ts'

/** After these close codes this document can never be saved. */
const [GONE, REBUILT] = [4404, 4409]
/** An edit that a lock refused is offered again this often. Any other waits for the person: half a secret would pass. */
const RETRY_MS = 1000

export interface NoteState {
  status: 'opening' | 'saving' | 'saved' | 'offline' | 'refused' | 'rebuilt'
  /** It has been read once. */
  loaded: boolean
  reason?: string
  /** A refusal that no second try can lift. */
  final?: boolean
}

/** The document keeps deleted text for Undo. A secret that was pasted and taken out again must not be sent with the rest. */
function withoutDeleted(doc: Y.Doc): Y.Doc {
  const copy = new Y.Doc()
  Y.applyUpdate(copy, Y.encodeStateAsUpdate(doc))
  return copy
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
  #locked = false
  #retry?: ReturnType<typeof setTimeout>
  readonly #warn = (event: BeforeUnloadEvent): void => {
    if (this.unsaved) event.preventDefault()
  }

  constructor(document: string) {
    const provider = providerFor(document, this.doc)
    this.provider = provider
    provider.messageHandlers[messageAuth] = (_encoder, decoder) => {
      decoding.readVarUint(decoder)
      const said = decoding.readVarString(decoder)
      this.#reason = said.replace(/^\w+: /, '')
      this.#locked = said.startsWith('path_locked')
    }
    const stock = provider.messageHandlers[messageSync]
    provider.messageHandlers[messageSync] = (encoder, decoder, ...rest) => {
      if (decoding.peekVarUint(decoder) !== messageYjsSyncStep1) return stock?.(encoder, decoder, ...rest)
      decoding.readVarUint(decoder)
      encoding.writeVarUint(encoder, messageSync)
      writeSyncStep2(encoder, withoutDeleted(this.doc), decoding.readVarUint8Array(decoder))
    }
    this.doc.on('update', (_update, origin) => {
      if (origin === provider) return
      this.#made++
      if (provider.synced) this.#confirm()
    })
    provider.on('sync', synced => {
      if (!synced) return
      // Others have taken the cursor away with the last connection, and ignore it until it is renewed.
      if (this.state.value.status !== 'saving') provider.awareness.setLocalState(provider.awareness.getLocalState())
      this.#saved = this.#asked ?? this.#saved
      this.#asked = undefined
      if (this.unsaved) this.#confirm()
      else this.state.set({ status: 'saved', loaded: true })
    })
    provider.on('connection-close', event => {
      this.#asked = undefined
      const refused = event !== null && event.code >= 4400
      const status = !refused ? 'offline' : event.code === REBUILT && !this.unsaved ? 'rebuilt' : 'refused'
      const final = event?.code === GONE || event?.code === REBUILT
      this.state.set({ ...this.state.value, status, reason: this.#reason, final })
      if (status === 'refused' && this.#locked) this.#retry = setTimeout(() => this.retry(), RETRY_MS)
    })
    addEventListener('beforeunload', this.#warn)
  }

  get unsaved(): boolean {
    return this.#made > this.#saved
  }

  /** Offers the text as it is now, after a refusal. */
  retry(): void {
    clearTimeout(this.#retry)
    this.provider.connect()
  }

  /** Ends the connection once nothing waits to be saved. Gives the reason if something never will be. */
  async close(): Promise<string | undefined> {
    this.provider.awareness.setLocalState(null)
    while (this.unsaved && this.state.value.status !== 'refused')
      await new Promise<void>(resolve => {
        const stop = this.state.on(() => resolve(stop()))
      })
    clearTimeout(this.#retry)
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
