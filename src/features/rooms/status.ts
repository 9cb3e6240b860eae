import { z } from 'zod'
import { VERSION } from '../../base/version.ts'
import { waitingFor } from '../../host/call.ts'
import { checkReach } from '../../host/last-synced.ts'
import { replacementOf } from '../../host/moves.ts'
import { defineLocal } from '../../host/operation.ts'
import { fields, localTime, oneLine, paragraphs, plural, shortId, table } from '../../host/text.ts'
import { withoutPeerId } from '../../net/listening.ts'
import { DHT_STATUSES, type DhtState, RELAY_STATUSES } from '../../net/network.ts'
import { mailboxOutput, mailboxStatus, mailboxSummary } from '../mailbox/index.ts'
import { roomsBeingJoined } from '../membership/index.ts'
import { successorsHook } from './following.ts'
import { peerOutput, showPeers } from './peers.ts'

const showDht = (state?: DhtState): Pick<DhtState, 'status' | 'failure'> | undefined =>
  state && { status: state.status, failure: state.failure }

export const daemonStatus = defineLocal({
  name: 'daemon_status',
  description: 'The daemon, its peers, how each is reached and what is undelivered.',
  effect: 'read',
  input: z.object({}),
  output: z.object({
    running: z.literal(true),
    version: z.string(),
    pid: z.number(),
    home: z.string(),
    name: z.string(),
    member_id: z.string(),
    device_id: z.string(),
    addresses: z.array(z.string()),
    relays: z.array(z.object({ address: z.string(), status: z.enum(RELAY_STATUSES), failure: z.string().optional() })),
    http: z.string().nullable(),
    rooms: z.array(
      z.object({
        room_id: z.string(),
        display_name: z.string(),
        replaced_by: z.string().optional(),
        successors: z.array(z.string()),
        undelivered: z.number(),
        peers: z.array(peerOutput),
        mailbox: mailboxOutput.optional(),
        dht: z.object({ status: z.enum(DHT_STATUSES), failure: z.string().optional() }).optional(),
      }),
    ),
    pending: z.array(z.object({ room_id: z.string(), waiting_for: z.string() })),
  }),
  async run(call) {
    const { host } = call
    await checkReach(call, host.memberRooms())
    return {
      running: true as const,
      version: VERSION,
      pid: process.pid,
      home: host.home,
      name: host.identity.name,
      member_id: host.identity.person,
      device_id: host.identity.device.id,
      addresses: host.network.addresses(),
      relays: host.network.relays(),
      http: host.http?.origin ?? null,
      rooms: host.memberRooms().map(room => ({
        room_id: room.id,
        display_name: room.charter.name,
        replaced_by: replacementOf(host, room),
        successors: successorsHook(host).flatMap(describe => describe(room)),
        undelivered: host.delivery.undelivered(room),
        peers: showPeers(host, room),
        mailbox: mailboxStatus(host, room),
        dht: showDht(host.network.dht(room)),
      })),
      pending: roomsBeingJoined(host).map(room => ({ room_id: room.id, waiting_for: waitingFor(host, room) })),
    }
  },
  show: ({ version, pid, home, name, addresses, relays, http, rooms, pending }) =>
    paragraphs(
      fields({
        daemon: `running (version ${version}, pid ${pid})`,
        person: name,
        home,
        listening: addresses.join(' ') || 'nowhere',
        http,
      }),
      table(
        ['relay', 'state'],
        relays.map(({ address, status, failure }) => [withoutPeerId(address), failure ?? status]),
        '',
      ),
      ...rooms.map(({ room_id, display_name, replaced_by, successors, undelivered, peers, mailbox, dht }) =>
        [
          `${oneLine(display_name)} (${shortId(room_id)})${replaced_by ? `, replaced by ${shortId(replaced_by)}` : ''}${undelivered > 0 && peers.length > 0 ? `: ${plural(undelivered, 'entry', 'entries')} undelivered` : ''}`,
          ...(replaced_by ? [] : successors),
          ...(mailbox ? [mailboxSummary(mailbox)] : []),
          ...(dht ? [`DHT: ${dht.failure ? `out of use, because ${dht.failure}` : dht.status}`] : []),
          table(
            ['peer', 'device', 'path', 'behind', 'detail'],
            peers.map(peer => [
              peer.name,
              peer.keeper ? `${peer.device_name} (keeper)` : peer.device_name,
              peer.path ?? (peer.punch_failure ? (mailbox ? 'mailbox' : 'none') : 'offline'),
              // Nothing tells how much a peer has taken from the mailbox.
              mailbox && !peer.path ? undefined : peer.behind,
              peer.punch_failure ??
                (peer.address ? withoutPeerId(peer.address) : peer.last_seen && `seen ${localTime(peer.last_seen)}`),
            ]),
            'No other member yet.',
          ),
        ].join('\n'),
      ),
      ...pending.map(
        ({ room_id, waiting_for }) =>
          `The join of ${shortId(room_id)} is waiting for ${waiting_for}. To withdraw it, run "roomd leave --room ${shortId(room_id)}".`,
      ),
    ),
})
