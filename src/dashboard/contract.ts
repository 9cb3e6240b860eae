// What the daemon and the page agree on. The page imports this file, so it imports nothing.

/**
 * The operations that the page may call. None of them takes a command, or a path outside a tied clone, or has git use a
 * remote that the person has not allowed already.
 */
export const OFFERED = [
  'agent_approve',
  'agent_deny',
  'agent_list',
  'agent_stop',
  'cancel_room_consultation',
  'collab_status',
  'contribute_to_room_consultation',
  'daemon_status',
  'dashboard_activity',
  'dashboard_attachment',
  'dashboard_cancel_join',
  'dashboard_check_text',
  'dashboard_clone',
  'dashboard_clones',
  'dashboard_discussion',
  'dashboard_dismiss',
  'dashboard_health',
  'dashboard_mailbox',
  'dashboard_memory',
  'dashboard_mentions',
  'dashboard_remotes',
  'dashboard_inbox',
  'dashboard_overview',
  'dashboard_search',
  'dashboard_seen',
  'dashboard_send',
  'dashboard_setup',
  'dashboard_task',
  'dashboard_task_column',
  'dashboard_task_graph',
  'doctor',
  'document_list',
  'document_read',
  'document_search',
  'get_room_consultation',
  'link_list',
  'list_consultations',
  'list_negotiations',
  'list_requests',
  'lock_list',
  'lock_release',
  'member_bot',
  'memory_confirm',
  'memory_read',
  'memory_write',
  'negotiate_propose',
  'negotiate_status',
  'note_delete',
  'note_edit',
  'note_read',
  'respond_to_room_consultation',
  'room_create',
  'room_info',
  'room_join',
  'room_manage',
  'room_succeed',
  'room_suggest',
  'send_collab_request',
  'send_collab_response',
  'send_collab_result',
  'sync',
  'task_write',
  'topic_list',
  'yjs_address',
] as const

/** These compare findings with the person's clone of the room's repository. The page has no folder of its own. */
export const IN_CLONE: readonly string[] = [
  'dashboard_memory',
  'dashboard_search',
  'memory_confirm',
  'memory_read',
  'memory_write',
]

/** These are given the path of a file that the page uploads. */
export const UPLOADS = ['attach', 'dashboard_check_file', 'document_add'] as const
export const MAX_UPLOAD_BYTES = 25 * 2 ** 20
/** The file at the `path` in their result is sent to the page. */
export const DOWNLOADS = ['document_read', 'read_attachment'] as const

/** The y-websocket document that tells the page what has changed. Each connection needs a new Y.Doc. */
export const PULSE = 'dashboard'

/** A value in the map `rooms`, under the room's id. */
export interface RoomPulse {
  room_id: string
  name: string
  founded: number
  closed: boolean
  /** The successor that the person has moved to. */
  replaced_by?: string
  unread: { activity: number; discussion: number }
  /** Rises whenever anything shown about the room may have changed. */
  revision: number
  /** Changes when the room is rebuilt, after which what was read before may be gone. */
  edition: string
}

/** A value in the map `people`, under the room's id: its members and former members, by their ids. */
export type People = Record<string, { name: string; label?: string }>

/** The value `state` in the map `daemon`. */
export interface DaemonPulse {
  name: string
  member_id: string
  /** Rooms that this machine waits to be admitted to. */
  joining: string[]
  /** Rises whenever the inbox or a resident agent may have changed. */
  revision: number
}
