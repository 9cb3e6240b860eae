import type { Author, Result } from '../data/api.ts'
import { hrefOf } from '../data/route.ts'
import type { IconName } from '../ui/icon.tsx'
import { excerptOf } from '../ui/markdown.tsx'
import type { Named } from '../ui/words.ts'

export type InboxItem = Result<'dashboard_inbox'>['items'][number]

/** An inbox item as a sentence: `who`, `title`, `subject`. */
export interface Told {
  who?: Named
  title: string
  subject?: string
  text?: string
  icon: IconName
  /** The view that shows it, and its place there. */
  place: unknown[]
  /** Something waits for the person. */
  asks?: boolean
}

/** The fields that the features give their items. Each kind has only some. */
type Fields = InboxItem &
  Partial<Record<'subject' | 'title' | 'text' | 'summary' | 'reason' | 'name' | 'resource' | 'key', string>> &
  Partial<Record<'about' | 'event' | 'status' | 'state' | 'decision' | 'wants', string>> & {
    author?: Author
    blocking_question?: { author: Author; text: string }
    result?: { note?: string }
    notes?: { note?: string }[]
  }

function request({ kind, author: who, subject, summary, decision, status, case_id }: Fields): Told {
  const about = { who, subject, icon: 'request' as const, place: ['requests', case_id] }
  if (kind === 'collab_request') return { ...about, title: 'sent you the request', asks: true }
  const did = { failed: 'could not complete your', cancelled: 'cancelled the' }[String(status)]
  return { ...about, title: `${did ?? `${decision ?? status} your`} request`, text: summary }
}

function negotiation({ author: who, subject, wants, status, reason, case_id }: Fields): Told {
  const about = { subject, icon: 'negotiation' as const, place: ['negotiations', case_id] }
  if (wants === 'action') return { ...about, title: 'It is your turn in the negotiation', asks: true }
  if (wants) return { ...about, who, title: 'asks for a proposal in', asks: true }
  const ended = {
    consensus: 'All have agreed on',
    failed: 'There is no agreement on',
    cancelled: 'Cancelled: the negotiation',
  }[String(status)]
  return ended ? { ...about, title: ended, text: reason } : { ...about, who, title: 'opened the negotiation' }
}

function consultation({ author, subject, wants, state, reason, blocking_question: asked, case_id }: Fields): Told {
  const about = { subject, icon: 'consultation' as const, place: ['consultations', case_id] }
  if (asked) return { ...about, who: asked.author, title: 'has a question about', text: asked.text, asks: true }
  if (wants === 'position') return { ...about, who: author, title: 'asks for your position on', asks: true }
  if (wants) return { ...about, title: 'You are asked to sum up the positions on', asks: true }
  const ended = { complete: 'There is an answer to', failed: 'There is no answer to' }[String(state)]
  return { ...about, title: ended ?? 'Cancelled: the consultation', text: reason }
}

const TASK_NEWS: Record<string, string> = {
  assigned: 'assigned you the task',
  cancelled: 'cancelled the task',
  done: 'completed the task',
  dropped: 'no longer holds the unfinished task',
  failed: 'failed at the task',
  ready: 'You can now begin the task',
  reassigned: 'Someone else was given your task',
}

const task = ({ author: who, event = '', title: subject, result, notes, status, task_id }: Fields): Told => ({
  who,
  title: TASK_NEWS[event] ?? 'changed the task',
  subject,
  text: (result ?? notes?.[0])?.note,
  icon: 'task',
  place: ['tasks', task_id],
  asks: (event === 'assigned' || event === 'ready') && status === 'ready',
})

const LOCK_NEWS: Record<string, string> = {
  broken: 'broke your lock on',
  claim_lapsed: 'Your claim ran out on',
  lapsed: 'Your lock ran out on',
  steward_back: 'You can now lock',
  superseded: 'Your lock has ended on',
  write_held_back: 'A lock holds back your write of',
  write_lost: 'Another write has outranked yours of',
}

const CLAIM_NEWS: Record<string, string> = {
  broken: 'took back your task',
  lapsed: 'Your claim ran out on the task',
  steward_back: 'You can now claim the task',
  superseded: 'Your claim has ended on the task',
}

function lock({ author: who, event = '', resource, entity_path, key, text, task_id, title }: Fields): Told {
  const told = { who, title: LOCK_NEWS[event] ?? 'There is news of', text, icon: 'lock' as const }
  if (task_id)
    return { ...told, title: CLAIM_NEWS[event] ?? told.title, subject: title, icon: 'task', place: ['tasks', task_id] }
  return { ...told, subject: key ?? resource, place: key ? ['memory', entity_path, key] : ['locks'] }
}

/** By what a notice is about: its title, and the view in which to see to it. */
export const NOTICES: Record<string, [title: string, view?: string]> = {
  acts_voided: ['Some changes to the room do not count', 'manage'],
  branched: ['A device’s history has split in two', 'manage'],
  closed: ['The room was closed', 'overview'],
  declined: ['Your request to write was declined', 'overview'],
  deleted: ['A room was deleted'],
  device_removed: ['This device was removed from a room'],
  device_still_linked: ['One of your devices was removed from the room', 'people'],
  device_revoked: ['This device was revoked'],
  disputed: ['An outcome is disputed'],
  document_failed: ['A document was not added', 'documents'],
  document_void: ['A document of yours does not count', 'documents'],
  finding_failed: ['A finding of yours did not hold', 'memory'],
  followed: ['You have moved to the successor', 'overview'],
  history_kept: ['Some of your memory stays private', 'memory'],
  join_revoked: ['Your join needs approval again'],
  joined: ['You are in', 'overview'],
  limit_reached: ['The room that you tried to join is full'],
  link_invalid: ['Your link no longer works'],
  lock_ref_repaired: ['The mailbox’s record of locks was repaired', 'locks'],
  locks_suspended: ['Locks may not have been exclusive', 'locks'],
  mailbox: ['The mailbox is out of use', 'sync'],
  no_overlap: ['Nobody has your latest changes', 'sync'],
  not_listed: ['The members no longer list this device', 'sync'],
  powers_voided: ['A former admin’s rulings do not count', 'manage'],
  purge_voided: ['A purge of yours may not count', 'manage'],
  removed: ['You are no longer a member of a room'],
  repaired: ['This machine’s store was repaired'],
  returned: ['You are back in the room', 'overview'],
  role: ['Your role has changed', 'people'],
  successor: ['The room has a successor', 'manage'],
  topic_added: ['The room has a new topic', 'manage'],
  topic_removed: ['A topic was removed', 'manage'],
  uncounted: ['What you sent was not counted'],
  voided: ['Some of your writes do not count'],
  withdrawn: ['Work was withdrawn'],
}

function notice(item: Fields): Told {
  const { about, text = '', reason, entity_path, key } = item
  // The only notices about nothing in a room are those of the residents.
  const [title, view] = about ? (NOTICES[about] ?? ['Something needs a look']) : ['About one of your resident agents']
  const flow = about !== 'withdrawn' && ['request', 'negotiation', 'consultation'].find(noun => item[`${noun}_id`])
  const within = view === 'memory' && key ? [entity_path, key] : []
  return {
    title,
    text: reason ? `${text} The reason given: “${reason}”` : text,
    icon: about ? 'bell' : 'bot',
    asks: about === 'topic_added' || about === 'mailbox' || (about === 'successor' && item.successor !== undefined),
    place: flow ? [`${flow}s`, item[`${flow}_id`]] : [view, ...within],
  }
}

const KINDS: Record<string, (item: Fields) => Told> = {
  message: ({ author: who, text = '', message_id }) => ({
    who,
    title: 'mentioned you',
    text: excerptOf(text),
    icon: 'discussion',
    place: ['discussion', message_id],
    asks: true,
  }),
  access_request: ({ name = '', wants, reason }) => ({
    who: { name },
    title: `asks to ${wants}`,
    text: reason,
    icon: 'key',
    place: ['manage'],
    asks: true,
  }),
  collab_request: request,
  collab_response: request,
  collab_result: request,
  negotiation,
  consultation,
  task,
  lock,
}

export function tell(item: InboxItem): Told & { href?: string } {
  const told = (KINDS[item.kind] ?? notice)(item as Fields)
  const place = told.place.filter(word => typeof word === 'string')
  return { ...told, href: item.room_id && place.length > 0 ? hrefOf('room', item.room_id, ...place) : undefined }
}
