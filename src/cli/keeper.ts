import { RoomdError } from '../base/errors.ts'
import type { Extension } from './extension.ts'

/** `join --keeper` is `keep`. */
export const keeperExtension: Extension = {
  operations: ['room_join'],
  setUp: command => command.option('--keeper', 'Join with no agent, as an always-on member that holds everything'),
  before(_context, command, asked) {
    const { keeper, ...flags } = command.opts()
    if (!keeper) return
    if (flags.agent || flags.capability || flags.shareHistory) {
      throw new RoomdError(
        'invalid_input',
        'A keeper has no agent, so --keeper goes without --agent, --capability and --share-history. Join again for those.',
      )
    }
    Object.assign(asked, { operation: 'keep_room', args: { room: asked.args.room } })
  },
}
