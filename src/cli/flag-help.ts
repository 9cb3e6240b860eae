// Tools leave these descriptions out, to save agents the context. A person who reads `--help` needs them.

type Help = Readonly<Record<string, string>>

/** For the arguments that many operations share. */
const COMMON: Help = {
  attachments: 'An id that "roomd attach" printed',
  confirm: 'Go ahead with what cannot be undone',
  cursor: 'Go on from an earlier result',
  details: 'A detail, such as commit=4f2a9c1',
  expected_revision: 'The revision that you last read',
  expires_in_days: 'How long it works (default: 7)',
  idempotency_key: 'A name that you make up, so that a repeat does nothing twice',
  limit: 'The most to show',
  lock_id: 'The lock, in place of its resource',
  reason: 'Why, for others to read',
  requester: 'Who made the request, if two have used its id',
  room_id: 'The room: its id, a unique prefix or its title',
}

const REQUEST_ID = 'The id that its requester gave it'
const DISCUSSIONS = 'Allow messages; --no-discussions turns them off'

const BY_OPERATION: Readonly<Record<string, Help>> = {
  abandon: {
    request_id: 'The request to cancel',
    negotiation_id: 'The negotiation to cancel',
    consultation_id: 'The consultation to cancel',
  },
  accept_topic: { share_history: 'Also share what you wrote under it before' },
  attach: { path: 'The file to share' },
  collab_status: { request_id: REQUEST_ID, wait_seconds: 'Wait this long for it to end' },
  contribute_to_room_consultation: { recommendations: 'Something to do', evidence: 'What supports your view' },
  create_link: { max_uses: 'How many people may join by it (default: any number)' },
  document_add: { title: 'What to call it, beside its file name' },
  document_read: { page: 'Only this page, slide or sheet' },
  get_room_consultation: {
    after_revision: 'Only the events after this revision',
    event_limit: 'The most events to show',
    wait_seconds: 'Wait this long for a change',
  },
  lock_acquire: {
    ttl_seconds: 'The lease in seconds (default: 300, or 3600 for files)',
    wait_seconds: 'Wait this many seconds if it is held',
  },
  member_bot: { role: 'Its role, collaborator by default' },
  memory_write: { confidence: 'How sure you are, from 0 to 1 (default: 0.7)' },
  negotiate_create: { description: 'What is to be agreed' },
  negotiate_propose: {
    rationale: 'Your reasons',
    confirmed_by_user: 'Commit to an accept, a reject or a counter in the last round',
  },
  note_edit: { new_text: 'What replaces it' },
  purge: {
    message_id: 'Erase the message with this id',
    key: 'Erase this key of --path',
    entity_path: 'The entity path of --key',
    attachment_id: 'Erase the attachment with this id',
    document_id: 'Erase this version of a document',
    note: 'Erase the text of this note',
    task_id: 'Erase the words of this task',
    request_id: 'Erase the words of this request',
    negotiation_id: 'Erase the words of this negotiation',
    consultation_id: 'Erase the words of this consultation',
  },
  room_briefing: {
    entity_path: 'Only memory at and beneath this path',
    save: 'Save it in private memory, as by default; --no-save leaves no record',
  },
  room_create: { display_name: "The room's title", description: 'What it is for', discussions: DISCUSSIONS },
  room_discussions: { message_id: 'Only this message' },
  send_collab_request: { summary: 'What is to be done' },
  send_collab_response: { request_id: REQUEST_ID, summary: 'A word to the requester' },
  send_collab_result: { request_id: REQUEST_ID, summary: 'What came of it' },
  set_steward: { device_id: 'This device, by its name or id', mailbox: "The room's mailbox" },
  start_room_consultation: { context: 'What the answer depends on' },
  task_list: { wait_seconds: 'Wait this many seconds for a task with that status, or for the task to end' },
  task_write: {
    task_id: 'An id of your choice',
    title: 'Its new title',
    description: 'What is to be done',
    depends_on: 'A task that must be done first',
    note: 'For whoever reads the task next',
    wait_seconds: 'Wait this many seconds for a task',
  },
  update: {
    name: "The room's title",
    description: 'What it is for',
    discussions: DISCUSSIONS,
    relays: 'A relay at which members meet',
    dht: 'Connect members through a public DHT; --no-dht turns it off',
    limits: 'guests, attachment_bytes or member_bytes, as NAME=NUMBER or NAME=none',
    open: "Admit anyone who knows the room's id; --no-open ends that",
  },
}

export const flagHelp = (operation: string, argument: string): string | undefined =>
  BY_OPERATION[operation]?.[argument] ?? COMMON[argument]
