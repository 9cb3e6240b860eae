import { TOPIC } from '../../support/world.ts'
import { heldEntries, markOfLast } from '../forging.ts'

const WAYS = [
  text => ['note_edit', { name: 'plan', append: `before ${text} after` }],
  text => ['send_text', { text }],
  text => [
    'memory_outcome',
    { room_id: undefined, entries: [{ entity_path: TOPIC, key: 'a' }], outcome: 'failure', note: text },
  ],
  text => ['lock_acquire', { resource: 'file:erased.ts', reason: text, ttl_seconds: 10 }],
  (text, target) => ['send_collab_request', { target, summary: text }],
  (text, other) => ['negotiate_create', { title: text, participants: [other] }],
]

/** Shares a text, lets others build on it, and purges it. */
export async function shareAndErase(run, device) {
  const text = run.unique('regretted')
  const { code, crashed } = await run.inRoom(
    device,
    ...run.random.pick(WAYS)(text, run.random.pick(run.members).agentName),
  )
  if (code || crashed) return
  await run.world.advance(run.random.pick([0, 500, 5000]))
  const { purged, waiting } = await run.manage(device, 'purge', { text })
  if (purged || waiting) run.record.erased.push({ device, text, mark: await markOfLast(run, device, /^purge$/) })
}

async function wasCarried(run, text) {
  const entries = run.succession ? await heldEntries(run, run.witness, run.succession.room_id) : []
  return entries.some(({ sealedBody }) => sealedBody && Buffer.from(sealedBody).includes(text))
}

/** A sentence for each purged text that a member still stores. */
export async function* checkErased(run, member, stored) {
  const { record } = run
  for (const { device, text, mark } of record.erased) {
    if (!stored.includes(text)) run.count('erased')
    else if (record.mayLosePurge(device, mark)) run.excuse('purge by a cut member')
    else if (record.isRepeated(text)) run.excuse('purged text repeated')
    else if (await wasCarried(run, text)) run.excuse('purged text carried into a successor')
    else yield `${member.name} still stores ${text}`
  }
}
