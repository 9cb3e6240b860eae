// The page and the daemon both word events by this file, so it imports no code.

interface Event {
  kind: string
  author: { name: string; label?: string }
  [field: string]: unknown
}

const DID: Record<string, string> = {
  access_declined: 'declined the request of',
  access_requested: 'passed on a request to join from',
  agent_joined: 'joined',
  agent_left: 'left',
  attachment: 'attached',
  briefing: 'was briefed',
  collab_cancel: 'asked to cancel',
  collab_request: 'made the request',
  collab_response: 'answered the request',
  collab_result: 'ended the request',
  consultation_contribution: 'contributed to a consultation',
  consultation_outcome: 'ended a consultation',
  consultation_started: 'asked the room',
  document_add: 'added',
  document_remove: 'removed',
  link_created: 'made a link',
  link_revoked: 'revoked a link',
  lock_acquired: 'locked',
  lock_broken: 'broke the lock on',
  lock_pending: 'claimed',
  lock_released: 'released',
  member_joined: 'connected a device',
  member_left: 'left the room',
  member_removed: 'removed',
  memory_outcome: 'reported on',
  memory_read: 'read',
  memory_retract: 'retracted',
  memory_write: 'wrote',
  message: 'posted',
  negotiation_action: 'acted in a negotiation',
  negotiation_opened: 'opened the negotiation',
  negotiation_outcome: 'ended a negotiation',
  note_delete: 'deleted the note',
  note_edit: 'edited the note',
  purge: 'purged entries',
  role_granted: 'gave a role to',
  role_lowered: 'lowered the role of',
  room_closed: 'closed the room',
  room_created: 'created the room',
  room_succeeded: 'founded a successor to the room',
  room_updated: 'changed the room’s',
  room_upgraded: 'turned on a feature that older versions of roomd lack',
  steward_changed: 'named a new steward',
  task_cancelled: 'cancelled the task',
  task_created: 'added the task',
  task_done: 'completed the task',
  task_dropped: 'is gone, and left the task',
  task_failed: 'failed at the task',
  task_handed_over: 'handed over the task',
  task_note: 'wrote a note on the task',
  task_released: 'gave back the task',
  task_reopened: 'reopened the task',
  task_taken_over: 'took over the task',
  task_taken_up: 'took up the assigned task',
  task_updated: 'changed the task',
  topic_added: 'added the topic',
  topic_removed: 'removed the topic',
  write_requested: 'asked to write',
}

const SUBJECTS = [
  'key',
  'entries',
  'resource',
  'entity_path',
  'title',
  'topic',
  'request_id',
  'task_id',
  'name',
  'member_label',
  'member_name',
  'changed',
]
const DETAILS = ['excerpt', 'summary', 'note', 'reason', 'capabilities', 'device']
const STATES = ['status', 'state', 'contribution', 'action', 'outcome', 'role']

/** One of an event's fields, as text. */
interface Part {
  field: string
  text: string
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''))

function firstOf(event: Event, fields: readonly string[]): Part | undefined {
  const parts = fields.map(field => ({
    field,
    text: [event[field] ?? []]
      .flat()
      .map(one => textOf((one as { key?: string } | null)?.key ?? one))
      .join(', '),
  }))
  return parts.find(({ text }) => text !== '' && text !== event.author.name && text !== event.author.label)
}

/** What its author did, and to what. A kind that is not listed still reads tolerably, by its name and its usual fields. */
export const wordingOf = (event: Event): { did: string; subject?: Part; detail?: Part; state?: Part } => ({
  did: DID[event.kind] ?? `· ${event.kind.replaceAll('_', ' ')}`,
  subject: firstOf(event, SUBJECTS),
  detail: firstOf(event, DETAILS),
  state: firstOf(event, STATES),
})
