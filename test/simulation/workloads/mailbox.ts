import { parseLink } from '../../../src/authority/link-text.ts'
import { decrypt } from '../../../src/identity/boxes.ts'
import { SigningKey } from '../../../src/identity/crypto.ts'
import { Envelope, keyTagOf, partsOf } from '../../../src/mailbox/head.ts'
import { doorKeyOf } from '../../../src/mailbox/names.ts'
import { command, URL } from '../../support/mailbox.ts'

const flipped = bytes => Buffer.from(bytes).fill(bytes.at(-1) ^ 1, bytes.length - 1)

/** Gives the room a mailbox. If its members are `apart` they never meet again, and the mailbox is the steward too. */
export async function openMailbox(run) {
  const { world, random, room_id, owner, members } = run
  const apart = run.traits.has('apart')
  await command(owner, 'mailbox_set', { room_id, url: URL })
  if (apart) await owner.call('room_manage', { room_id, action: 'set_steward', mailbox: true, confirm: true })
  await world.advance(1000)
  for (const device of members.slice(1)) await command(device, 'mailbox_allow', { room_id })
  if (apart) world.canReach = () => false
  world.dropBrokenLinks()
  const remote = world.remote(URL)
  const mailbox = { remote, apart, away: new Set(), unanswered: new Set(), slowest: random.pick([10, 300]) }
  remote.latency = () => 2 + random.below(mailbox.slowest)
  remote.fault = (device, call) => (call === 'pushed' ? mailbox.unanswered : mailbox.away).has(device) && 'unreachable'
  run.mailbox = mailbox
  run.count(apart ? 'mailbox alone' : 'mailbox and peers')
}

export function mend({ mailbox }) {
  mailbox.away.clear()
  mailbox.unanswered.clear()
  mailbox.slowest = 50
}

export async function syncAll(run) {
  for (const device of run.world.devices) await run.command(device, 'sync')
}

/** All that these signing keys lead to, in every head and part that the remote ever had. */
function readableWith(holders, room_id, { heads, objects }) {
  const shut = new Set(heads.flatMap(head => Envelope.read(room_id, head) ?? []))
  const passed = new Map()
  const read = []
  for (let size = 0; size !== shut.size; ) {
    size = shut.size
    for (const envelope of shut) {
      const key = passed.get(envelope.keyTag) ?? holders.map(holder => envelope.keyFor(holder)).find(Boolean)
      const index = key && envelope.openIndex(key)
      if (!index) continue
      shut.delete(envelope)
      for (const known of [key, ...index.keys]) passed.set(keyTagOf(room_id, known), known)
      const parts = partsOf(index).map(({ id, key }) => objects.has(id) && decrypt(objects.get(id), key))
      read.push(...[index.tail?.runs, ...parts].filter(Boolean))
    }
  }
  return read
}

/** A sentence if the remote can read the room, and for each secret that it would give to a device which is out. */
export async function* checkRemote(run) {
  const { remote } = run.mailbox
  await run.command(run.witness, 'sync')
  const everything = Buffer.concat([...remote.heads, ...remote.objects.values()]).toString('latin1')
  if (/Checkout|(shared|private|filed|said|secret)-\d|person-d/.test(everything)) yield 'the remote read the room'
  for (const device of run.world.devices) {
    const own = device.identity.device
    for (const { text, isOut, link } of run.record.secrets) {
      if (!isOut(device)) continue
      const keysTo = id => [own, doorKeyOf(id, own), ...(link ? [new SigningKey(parseLink(link).secret)] : [])]
      const read = Buffer.concat(run.roomIds.flatMap(id => readableWith(keysTo(id), id, remote)))
      if (read.includes(text)) yield `${device.name} can read ${text} in the mailbox`
    }
  }
}

const some = run => run.members.filter(() => run.random.below(2))

function damage(run, what, change) {
  change(run.mailbox.remote)
  run.mailbox.wasDamaged = true
  run.count(what)
}

/** What happens only in a room with a mailbox, each with how often it is chosen. */
export const MAILBOX = {
  // The daemons' own turns come too seldom for a schedule that lasts a minute.
  sync: [14, (run, device) => run.detach(run.command(device, 'sync'))],
  pause: [2, run => run.world.advance(15_000)],
  remoteAway: [1.5, run => Object.assign(run.mailbox, { away: new Set(some(run)) })],
  remoteSlow: [1, run => Object.assign(run.mailbox, { slowest: 12_000, wasSlow: true })],
  repliesLost: [1.5, run => Object.assign(run.mailbox, { unanswered: new Set(some(run)) })],
  remoteMended: [5, mend],
  remoteWiped: [0.5, run => damage(run, 'wiped', ({ refs }) => refs.clear())],

  /** The first time makes the host's backup, and the second restores it. */
  remoteRolledBack: [
    1.5,
    run => {
      const { backup, remote } = run.mailbox
      run.mailbox.backup = backup ? undefined : new Map(remote.refs)
      if (backup) damage(run, 'restored', () => Object.assign(remote, { refs: backup }))
    },
  ],

  remoteAltered: [
    1,
    run => {
      const { refs, objects } = run.mailbox.remote
      if (refs.size === 0) return
      const [ref, { head, parts }] = run.random.pick([...refs])
      const part = parts.length > 0 && run.random.below(3) > 0 && run.random.pick(parts)
      damage(run, part ? 'part altered' : 'head altered', () =>
        part ? objects.set(part, flipped(objects.get(part))) : refs.set(ref, { head: flipped(head), parts }),
      )
    },
  ],
}
