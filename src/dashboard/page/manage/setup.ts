import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Result } from '../data/api.ts'

export interface Setup extends Result<'dashboard_setup'> {
  /** This device can administer the room, and it is open. */
  governs: boolean
  /** What a command needs in order to mean this room. */
  flag: string
}

export const SetupContext = createContext<Setup | undefined>(undefined)
export const useSetup = (): Setup => useContext(SetupContext) as Setup
