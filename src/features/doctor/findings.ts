import { isClosed } from '../../authority/charter.ts'
import { isAdmitted } from '../../authority/door.ts'
import { DAY } from '../../base/clock.ts'
import type { DeviceId } from '../../base/ids.ts'
import type { Host } from '../../host/host.ts'
import { localTime, oneLine, plural, shortId } from '../../host/text.ts'
import { addressesOf } from '../../net/address-book.ts'
import { isCircuit, isLoopback, withoutPeerId } from '../../net/listening.ts'
import { FULL_MESH } from '../../net/neighbours.ts'
import type { RelayState } from '../../net/network.ts'
import type { Room } from '../../room/room.ts'
import { hasKeeper, KEEPER_ADVICE, lastOverlap, NO_OVERLAP } from '../keeper/index.ts'
import { type MailboxStatus, mailboxOf, mailboxStatus } from '../mailbox/index.ts'
import { hangsOnOneKey, isPublic } from '../membership/index.ts'
import { type ShownPeer, showPeers } from '../rooms/index.ts'
import { dhtFindings } from './dht.ts'
import type { Finding } from './finding.ts'

const problem = (code: string, cause: string, fix: string): Finding => ({ level: 'problem', code, cause, fix })
const warning = (code: string, cause: string, fix: string): Finding => ({ level: 'warning', code, cause, fix })
const milder = (finding: Finding): Finding => ({ ...finding, level: 'warning' })

const SET_RELAY = '"roomd config set relay ADDRESS"'
const ADD_RELAY = `Start one with "roomd relay" on a server. On the owner's machine, run ${SET_RELAY}.`
const NEW_ADDRESS =
  'Set it with "roomd config set relay", or for a whole room with "roomd room update --use-relay" on its owner\'s machine.'

const PROXY_FIX =
  'Check that the relay runs. Name the right proxy with "roomd config set proxy http://USER:PASSWORD@HOST:PORT", or "none". To trust a private certificate authority, run "roomd config set ca_file FILE".'

const RELAY_FIXES: Record<Exclude<RelayState['status'], 'connected'>, string> = {
  connecting: 'Check that the relay runs, and that this network lets its port through.',
  unreachable: `Check that the relay runs, and that this network lets its port through; wss:// on port 443 passes most firewalls. If it has moved, get its new address. ${NEW_ADDRESS}`,
  wrong_token: `Ask its operator for the address that ends in #TOKEN. ${NEW_ADDRESS}`,
  full: 'Ask its operator to raise --max-connections or --max-registrations, or add a second relay.',
  not_a_relay: `Use the address that "roomd relay" prints. ${NEW_ADDRESS}`,
}

export function relayFindings(relays: readonly RelayState[]): Finding[] {
  return relays.flatMap(({ address, status, failure = 'it has not answered' }) =>
    status === 'connected'
      ? []
      : problem(
          `relay_${status}`,
          `The relay at ${withoutPeerId(address)} is out of use: ${failure}.`,
          failure.includes('proxy') || failure.includes('certificate') ? PROXY_FIX : RELAY_FIXES[status],
        ),
  )
}

function mailboxFindings({ failure, skipped, refilled_at }: MailboxStatus, now: number): Finding[] {
  const fix = 'Members push again what is missing. If it goes on, find out who else can push to that repository.'
  const isRecent = refilled_at !== undefined && now - Date.parse(refilled_at) < 7 * DAY
  return [
    failure && problem(failure.code, failure.cause, failure.fix),
    skipped > 0 &&
      warning(
        'mailbox_damaged',
        `The mailbox holds ${plural(skipped, 'damaged or forged item')}, which roomd skips.`,
        fix,
      ),
    isRecent && warning('mailbox_refilled', `The mailbox had lost entries at ${localTime(refilled_at)}.`, fix),
  ].filter(finding => typeof finding === 'object')
}

function joiningFindings(host: Host, room: Room): Finding[] {
  const { sync, network, rooms, settings } = host
  if (sync.sessions(room).length > 0 || mailboxOf(host, room)?.isKnocking) {
    const fix = 'Ask the owner or an admin to come online and run "roomd member approve", or to send a link.'
    return [problem('awaiting_approval', "The join waits for the room's owner or an admin.", fix)]
  }
  if (rooms.listing(room).ticket?.mailbox) {
    const fix = 'Ask a member to run "roomd sync", or for a new link if the room has moved.'
    return mailboxStatus(host, room)?.failure
      ? []
      : [problem('mailbox_empty', 'The join is waiting, because the mailbox does not hold the room.', fix)]
  }
  if (network.dht(room)?.joinFailure) return []
  if (
    network.relays(room).length === 0 &&
    !network.dht(room) &&
    !settings.lan &&
    !rooms.listing(room).ticket?.contacts.length
  ) {
    const fix = `Join by a link, add --dht if the room uses the DHT, use the room's relay (${SET_RELAY}), or on one network set lan to true on both machines.`
    return [problem('nowhere_to_look', 'A room id holds no address, and no relay or LAN discovery is set.', fix)]
  }
  const fix = `Ask a member to start their daemon. Across networks, you must both use the same relay, or the DHT. To withdraw the join, run "roomd leave --room ${shortId(room.id)}".`
  return [problem('no_member_online', 'The join is waiting, because no member of the room has been found.', fix)]
}

/** Why one device has no session with this one, unless a relay's finding says it all. */
function peerFinding(
  host: Host,
  room: Room,
  { device_id, name, device_name, last_seen, failure }: ShownPeer,
): Finding | undefined {
  const device = device_id as DeviceId
  const who = `${oneLine(name, 64)} (${oneLine(device_name, 64)})`
  const seen = last_seen ? ` It was last seen ${localTime(last_seen)}.` : ''
  const session = host.sync.session(room, device)
  if (session?.theirs && !isAdmitted(session.theirs)) {
    const fix = 'Run "roomd doctor" on that machine. If the owner does not list you, join with a new link.'
    return problem('not_served', `${who} is online, but does not take this device for a member.`, fix)
  }
  if (session?.stream) {
    const fix = 'Its machine may be asleep, or its daemon suspended. If it stays so, ask them to restart the daemon.'
    return problem('peer_unreachable', `${who} has stopped answering.${seen}`, fix)
  }
  const tried = host.network.attempts(room).find(attempt => attempt.device === device)
  if (tried?.addresses.some(isCircuit)) {
    const cause = `${who} is at the relay, but cannot be reached: ${failure ?? 'it has not answered'}.`
    return problem('peer_unreachable', cause, 'Run "roomd doctor" on that machine.')
  }
  if (host.network.relays(room).some(({ status }) => status === 'connected')) {
    const fix = 'Ask them to start their daemon. If it runs, "roomd doctor" there says why it is not at the relay.'
    return problem('peer_offline', `${who} is not at the room's relay.${seen}`, fix)
  }
  if (host.network.dht(room)?.status === 'connected') {
    const fix = 'Ask them to start their daemon. If it runs, "roomd doctor" there says why it is not on the DHT.'
    return problem('peer_offline', `${who} is not on the DHT.${seen}`, fix)
  }
  const addresses = addressesOf(room, device)
  const hasRelay = host.network.relays(room).length > 0
  if (addresses.length === 0) {
    const cause = `${who} listens on no address, and the room has no relay.${seen}`
    return hasRelay
      ? undefined
      : problem(
          'no_route',
          cause,
          `Ask them to start their daemon. If it cannot dial this machine, the room needs a relay. ${ADD_RELAY}`,
        )
  }
  const otherwise = hasRelay ? 'mend the relay' : 'the room needs a relay'
  const where = addresses.some(isPublic)
    ? 'that its port is open'
    : `that you are on the same ${addresses.every(isLoopback) ? 'machine' : 'network'}; if not, ${otherwise}`
  const cause = `${who} cannot be reached at ${oneLine(addresses[0] as string)}: ${failure ?? 'it has not answered'}.${seen}`
  return problem('peer_unreachable', cause, `Check that their daemon runs, and ${where}.`)
}

function memberFindings(host: Host, room: Room): Finding[] {
  const { delivery, network, env } = host
  const peers = showPeers(host, room)
  const syncing = delivery.inReach(room)
  // In a large room, a device that was not dialled may well be syncing through others.
  const sparse = syncing && peers.length > FULL_MESH
  const missing = peers
    .filter(({ path, failure, punch_failure }) => path === null && !punch_failure && (failure || !sparse))
    // A bot has a machine only while a job runs.
    .filter(({ device_id }) => !room.roster.isBot(device_id as DeviceId))
    .flatMap(peer => peerFinding(host, room, peer) ?? [])
  const findings = syncing ? missing.map(milder) : missing
  const undelivered = delivery.undelivered(room)
  if (!syncing && peers.length > 0 && undelivered > 0) {
    const apart = !hasKeeper(room) && env.clock.now() - lastOverlap(host, room) > NO_OVERLAP
    const cause = `Only this machine has its latest ${plural(undelivered, 'entry', 'entries')}.`
    findings.push(warning('undelivered', cause, apart ? KEEPER_ADVICE : 'They go out when a member is reachable.'))
  }
  const reachable = [...network.addresses(), ...peers.flatMap(peer => addressesOf(room, peer.device_id as DeviceId))]
  if (network.relays(room).length === 0 && !room.charter.dht && !reachable.some(isPublic) && !isClosed(room.charter)) {
    const cause = 'The room has no relay and no public address, so it cannot sync across networks.'
    findings.push(
      warning('no_relay', cause, `Give it a mailbox with "roomd mailbox set URL", or a relay. ${ADD_RELAY}`),
    )
  }
  return findings
}

function keyFindings(host: Host, room: Room): Finding[] {
  if (!hangsOnOneKey(host, room)) return []
  const cause =
    'Only this machine can administer the room, and its key has no backup. If it is lost, nobody can invite or remove again.'
  const fix =
    'Run "roomd backup FILE", or make a member or another of your devices an admin: "roomd member role NAME admin".'
  return [warning('one_admin_key', cause, fix)]
}

/** What keeps a room from syncing, the likeliest cause first. */
export function roomFindings(host: Host, room: Room): Finding[] {
  if (room.authority.unreadable) {
    const cause = "The room's owner has used a newer roomd, and this one cannot follow the room."
    return [problem('upgrade_needed', cause, 'Upgrade roomd.')]
  }
  const relays = host.network.relays(room)
  const mailbox = mailboxStatus(host, room)
  const isCarried = mailbox !== undefined && !mailbox.failure
  const covered = isCarried || relays.some(({ status }) => status === 'connected')
  const isJoining = host.rooms.listing(room).stage === 'joining'
  // With a mailbox, members are not expected to reach each other.
  const others = isJoining ? joiningFindings(host, room) : mailbox ? [] : memberFindings(host, room)
  return [
    ...(mailbox ? mailboxFindings(mailbox, host.env.clock.now()) : []),
    ...relayFindings(relays).map(finding => (covered ? milder(finding) : finding)),
    ...dhtFindings(host, room),
    ...others,
    ...(isJoining ? [] : keyFindings(host, room)),
  ]
}
