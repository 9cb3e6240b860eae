import { wordingOf } from '../../../features/activity/wording.ts'
import type { Result } from '../data/api.ts'
import type { IconName } from '../ui/icon.tsx'
import { shownName, spaced } from '../ui/words.ts'

export type RoomEvent = NonNullable<Result<'dashboard_overview'>['agents'][number]['last']>

/** By the start of an event's kind: its icon, its view, and the fields that give its place there. */
const FAMILIES: [kind: RegExp, icon: IconName, view: string, ...place: string[]][] = [
  [/^task/, 'task', 'tasks', 'task_id'],
  [/^message/, 'discussion', 'discussion', 'message_id'],
  [/^attachment/, 'attach', 'discussion'],
  [/^memory/, 'memory', 'memory', 'entity_path', 'key'],
  [/^note/, 'note', 'notes', 'name'],
  [/^document/, 'document', 'documents', 'document_id'],
  [/^lock|^steward/, 'lock', 'locks'],
  [/^collab/, 'request', 'requests', 'request_id'],
  [/^negotiation/, 'negotiation', 'negotiations', 'negotiation_id'],
  [/^consultation/, 'consultation', 'consultations', 'consultation_id'],
  [/^(agent|member|brief)/, 'people', 'people'],
  [/^link/, 'link', 'manage'],
]

/** A lock on a task is its claim. */
const kindOf = ({ kind, task_id }: RoomEvent): string => (task_id ? kind.replace(/^lock/, 'task_lock') : kind)

/** An event's icon, and the place in the page that it leads to. */
export function placeOf(event: RoomEvent): { icon: IconName; place: string[] } {
  const [, icon = 'manage', view = 'manage', ...fields] = FAMILIES.find(([kind]) => kind.test(kindOf(event))) ?? []
  const within = fields.map(field => event[field])
  return { icon, place: within.every(word => typeof word === 'string') ? [view, ...within] : [view] }
}

/**
 * By kind, or by kind and state. `_` stands for the subject. One that starts with a capital has no author: a daemon
 * records how a workflow ended, and that is not its own agent's doing.
 */
const SENTENCES: Record<string, string> = {
  access_requested: '_ asked to join',
  'collab_response accepted': 'accepted the request _',
  'collab_response declined': 'declined the request _',
  'collab_result cancelled': 'The request _ was cancelled',
  'collab_result completed': 'completed the request _',
  'collab_result failed': 'could not complete the request _',
  collab_cancel: 'asked to cancel the request _',
  'consultation_contribution decline': 'declined to answer _',
  'consultation_contribution position': 'gave a position on _',
  'consultation_contribution question': 'asked a question about _',
  'consultation_contribution response': 'answered a question about _',
  'consultation_contribution synthesis': 'summed up _',
  'consultation_outcome cancelled': 'The consultation _ was cancelled',
  'consultation_outcome complete': 'The consultation _ is complete',
  'consultation_outcome failed': 'The consultation _ failed',
  device_removed: 'removed a device',
  device_revoked: 'revoked one of their devices',
  invitation_declined: '_ declined an invitation',
  lock_lapsed: 'let the lock on _ run out',
  lock_superseded: 'lost the lock on _ when the steward was replaced',
  'member_joined owner': 'connected the device _',
  member_joined: 'joined from the device _',
  'negotiation_action accept': 'accepted a proposal in _',
  'negotiation_action counter': 'countered in _',
  'negotiation_action propose': 'made a proposal in _',
  'negotiation_action reject': 'rejected a proposal in _',
  'negotiation_outcome cancelled': 'The negotiation _ was cancelled',
  'negotiation_outcome consensus': 'The negotiation _ ended in agreement',
  'negotiation_outcome failed': 'The negotiation _ ended without agreement',
  room_deleted: 'deleted the room',
  task_lock_acquired: 'claimed the task _',
  task_lock_broken: 'broke the claim on the task _',
  task_lock_lapsed: 'let the claim on the task _ run out',
  task_lock_pending: 'asked for the task _',
  task_lock_superseded: 'lost the claim on the task _ when the steward was replaced',
}

/** A lock's reason is its holder's for taking it, and says nothing of how it ended. */
const WITHOUT_DETAIL = /^(task_)?lock_(lapsed|superseded)$|^member_joined$/

export interface Sentence {
  /** False if it starts with something other than its author's name. */
  byAuthor: boolean
  before: string
  subject?: string
  after?: string
  detail?: string
  state?: string
}

function ownSentence(event: RoomEvent, state: string | undefined): string | undefined {
  if (/^role_/.test(event.kind) && state && !event.device_id) return `made _ ${state === 'admin' ? 'an' : 'a'} ${state}`
  return SENTENCES[`${kindOf(event)} ${state}`] ?? SENTENCES[kindOf(event)]
}

export function sentenceOf(event: RoomEvent): Sentence {
  const { did, state, ...parts } = wordingOf(event)
  const named = parts.subject?.field === 'changed' ? spaced(parts.subject.text) : parts.subject?.text
  const subject = event.title ?? (event.kind === 'member_joined' ? String(event.device) : named)
  const detail = WITHOUT_DETAIL.test(kindOf(event)) ? undefined : parts.detail?.text
  if (event.kind === 'collab_request' && event.target)
    return { byAuthor: true, before: `sent ${shownName(event.target)} the request`, subject }
  const own = ownSentence(event, state?.text)
  if (!own) return { byAuthor: true, before: did, subject, detail, state: state?.text }
  const [before = '', after] = own.split('_')
  return {
    byAuthor: /^[a-z]/.test(own),
    before: before.trim(),
    subject: after === undefined ? undefined : subject,
    after: after?.trim(),
    detail,
  }
}
