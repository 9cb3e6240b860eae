import { createRequire } from 'node:module'
import { orUndefined, RoomdError } from '../../base/errors.ts'

/** Otherwise the room's links would promise a way in that this machine does not answer. */
export function assertDhtInstalled(): void {
  if (orUndefined(() => createRequire(import.meta.url).resolve('hyperdht'))) return
  throw new RoomdError(
    'invalid_state',
    'The DHT needs the optional package hyperdht, which this installation lacks. Install roomd again with its optional packages, or do without the DHT. Nothing was changed.',
  )
}
