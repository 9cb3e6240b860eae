import type { JSX } from 'preact'
import { Discussion } from '../discussion/discussion.tsx'
import { Manage } from '../manage/manage.tsx'
import { Memory } from '../memory/memory.tsx'
import { Notes } from '../notes/notes.tsx'
import { Tasks } from '../tasks/tasks.tsx'
import type { IconName } from '../ui/icon.tsx'
import { Consultations } from '../work/consultations.tsx'
import { Locks } from '../work/locks.tsx'
import { Negotiations } from '../work/negotiations.tsx'
import { Requests } from '../work/requests.tsx'
import { Activity } from './activity.tsx'
import { Documents } from './documents.tsx'
import { Overview } from './overview.tsx'
import { People } from './people.tsx'
import { Sync } from './sync-view.tsx'

export interface View {
  name: string
  title: string
  icon: IconName
  /** `within` is the rest of the address, such as a note's name. */
  Show(props: { within: string[] }): JSX.Element
}

const OVERVIEW: View = { name: 'overview', title: 'Overview', icon: 'overview', Show: Overview }

/** As the sidebar lists them. */
export const GROUPS: readonly { title: string; views: readonly View[] }[] = [
  {
    title: 'Now',
    views: [
      OVERVIEW,
      { name: 'activity', title: 'Activity', icon: 'activity', Show: Activity },
      { name: 'discussion', title: 'Discussion', icon: 'discussion', Show: Discussion },
    ],
  },
  {
    title: 'Work',
    views: [
      { name: 'tasks', title: 'Tasks', icon: 'task', Show: Tasks },
      { name: 'requests', title: 'Requests', icon: 'request', Show: Requests },
      { name: 'negotiations', title: 'Negotiations', icon: 'negotiation', Show: Negotiations },
      { name: 'consultations', title: 'Consultations', icon: 'consultation', Show: Consultations },
      { name: 'locks', title: 'Locks', icon: 'lock', Show: Locks },
    ],
  },
  {
    title: 'Knowledge',
    views: [
      { name: 'memory', title: 'Memory', icon: 'memory', Show: Memory },
      { name: 'documents', title: 'Documents', icon: 'document', Show: Documents },
      { name: 'notes', title: 'Notes', icon: 'note', Show: Notes },
    ],
  },
  {
    title: 'Room',
    views: [
      { name: 'people', title: 'People', icon: 'people', Show: People },
      { name: 'sync', title: 'Sync', icon: 'sync', Show: Sync },
      { name: 'manage', title: 'Manage', icon: 'manage', Show: Manage },
    ],
  },
]

const VIEWS: readonly View[] = GROUPS.flatMap(({ views }) => views)

export const viewOf = (name?: string): View => VIEWS.find(view => view.name === name) ?? OVERVIEW
