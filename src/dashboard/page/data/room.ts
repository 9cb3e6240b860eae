import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { ShownRequest } from '../../../features/membership/requests.ts'
import type { Result } from './api.ts'

export type Info = Result<'room_info'> & { access_requests: ShownRequest[] }

export interface OpenRoom {
  room_id: string
  info: Info
  /** Changes when what was read before may be gone. */
  edition: string
  owner: boolean
  open: boolean
  writable: boolean
  /** The address of one of the room's views. */
  href(...words: string[]): string
}

export const RoomContext = createContext<OpenRoom | undefined>(undefined)
export const useRoom = (): OpenRoom => useContext(RoomContext) as OpenRoom
