import * as Y from 'yjs'
import { RoomdError } from '../../base/errors.ts'
import type { Connection } from './connection.ts'

/** Serves a document read-only. The client is never asked for its state. */
export function serveWatcher(connection: Connection, doc: Y.Doc): void {
  const send = (update: Uint8Array): void => connection.sync('update', update)
  doc.on('update', send)
  connection.onClose(() => doc.off('update', send))
  connection.listen({
    sync(step, bytes) {
      if (step === 'state') return connection.sync('missing', Y.encodeStateAsUpdate(doc, bytes))
      throw new RoomdError('invalid_state', 'Room state is read-only. Change it through the tools.')
    },
    // A client that hears nothing for 30 seconds reconnects, and it renews its awareness every 15.
    cursor: cursor => connection.cursor(cursor),
  })
}
