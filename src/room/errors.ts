import { RoomdError } from '../base/errors.ts'
import { either, words } from '../base/wording.ts'

export const roomNotFound = (): RoomdError =>
  new RoomdError(
    'room_not_found',
    either(
      'There is no such room here. Call list_rooms to see yours, or room_join with a link.',
      'This room is not on this machine.',
    ),
  )

export const roomClosed = (): RoomdError =>
  new RoomdError('room_closed', 'This room is closed. It can be read, and nobody can write to it.')

export const viewerReadOnly = (): RoomdError =>
  new RoomdError(
    'room_viewer_read_only',
    words`You are a viewer in this room. ${either('Ask its owner for write access with room_manage, action "request_write".', 'Press "Ask to write" at the top of the room.')}`,
  )
