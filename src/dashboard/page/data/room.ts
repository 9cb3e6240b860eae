import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { MailboxStatus } from '../../../features/mailbox/status.ts'
import type { ShownRequest } from '../../../features/membership/requests.ts'
import type { ShownOffer } from '../../../features/succession/offers.ts'
import { call, type Result } from './api.ts'
import { useLive } from './query.ts'

export type Info = Result<'room_info'> & {
  access_requests: ShownRequest[]
  one_key?: true
  mailbox?: MailboxStatus
  successors?: ShownOffer[]
}

export interface OpenRoom {
  room_id: string
  info: Info
  /** Changes when what was read before may be gone. */
  edition: string
  owner: boolean
  /** The person is the owner or an admin. */
  administers: boolean
  open: boolean
  writable: boolean
  /** Whether that participant is the person. */
  isMe(one?: { participant_id: string } | null): boolean
  /** The address of one of the room's views. */
  href(...words: string[]): string
}

export const RoomContext = createContext<OpenRoom | undefined>(undefined)
export const useRoom = (): OpenRoom => useContext(RoomContext) as OpenRoom

/** The room's participants. Those who have been gone for a week are fetched only while they are wanted. */
export function useParticipants(all: boolean): Info['participants'] {
  const { room_id, info } = useRoom()
  const wanted = all && info.has_absent === true
  const load = async (): Promise<Info['participants'] | undefined> =>
    wanted ? (await call('room_info', { room_id, all })).participants : undefined
  return useLive(`participants ${room_id} ${wanted}`, room_id, load).data ?? info.participants
}
