import { RoomdError } from '../../../src/base/errors.ts'
import { wasTold } from '../record.ts'

/** How each kind is opened, moved on and read. A step may be out of turn, out of order or by the wrong agent. */
const KINDS = {
  requests: {
    id: 'request_id',
    read: 'collab_status',
    open: ({ pick, below }, names) => [
      'send_collab_request',
      { target: pick(names), summary: `task ${below(2)}`, request_id: `r${below(40)}` },
    ],
    step: ({ pick }) =>
      pick([
        ['send_collab_response', { decision: pick(['accepted', 'accepted', 'declined']) }],
        ['send_collab_result', { status: pick(['completed', 'failed', 'cancelled']), summary: 'words' }],
      ]),
    outcomeOf: ({ status, result }) =>
      ['requested', 'accepted'].includes(status) ? undefined : [status, result?.summary],
  },
  negotiations: {
    id: 'negotiation_id',
    read: 'negotiate_status',
    open: ({ shuffle, below }, names) => [
      'negotiate_create',
      { title: 'Days', max_rounds: 2 + below(3), participants: shuffle(names).slice(0, 2 + below(2)) },
    ],
    step({ pick, below }, { proposals = [] }) {
      const action =
        proposals.length > 0 ? pick(['propose', 'counter', 'reject', 'cancel', ...Array(8).fill('accept')]) : 'propose'
      const proposal = /propose|counter/.test(action) ? { days: below(9) } : undefined
      return [
        'negotiate_propose',
        { action, proposal, proposal_id: proposals.at(-1)?.proposal_id, confirmed_by_user: below(8) > 0 },
      ]
    },
    outcomeOf: ({ status, outcome }) =>
      ['open', 'in_progress'].includes(status) ? undefined : [status, outcome?.proposal],
  },
  consultations: {
    id: 'consultation_id',
    read: 'get_room_consultation',
    open: ({ pick, below, shuffle }, names) => [
      'start_room_consultation',
      {
        topic: 'Which?',
        idempotency_key: `start-${below(40)}`,
        requested_participant_ids: shuffle(names).slice(0, 2),
        deadline_seconds: pick([10, 60]),
        dialogue: pick([undefined, { turn_limit: 3, concurrency_limit: 1 }]),
      },
    ],
    step({ pick, below }, { revision = 0, state }) {
      const change = { expected_revision: revision - Number(below(4) === 0), idempotency_key: `change-${below(40)}` }
      if (below(16) === 0) return ['cancel_room_consultation', change]
      if (state === 'input_required' && below(2)) return ['respond_to_room_consultation', { ...change, response: 'So' }]
      const kind = pick(['position', 'position', 'position', 'synthesis', 'synthesis', 'question', 'decline'])
      return [
        'contribute_to_room_consultation',
        { kind, text: `view ${below(9)}`, dissent: kind === 'position' && below(3) === 0 },
      ]
    },
    // An author's label changes when a namesake arrives.
    outcomeOf({ state, final_artifact: artifact }) {
      if (!['complete', 'failed', 'cancelled'].includes(state)) return undefined
      const words = artifact?.synthesised ? artifact.synthesis : artifact?.synthesis.replace(/^\S.*:$/gm, '')
      const sources = artifact?.provenance.sources.map(({ entry_id }) => entry_id)
      return [state, words, sources, artifact?.dissent.map(one => [one.participant_id, one.position])]
    },
  },
}

export const WORKFLOW_KINDS = Object.keys(KINDS)

/** A refusal is an answer. Anything else, an unexpected fault included, is thrown. */
async function attempt(device, name, args) {
  try {
    return await device.call(name, args)
  } catch (error) {
    if (!(error instanceof RoomdError) || error.message.includes('unexpected fault')) throw error
    return { code: error.code }
  }
}

/**
 * Seeded random work on one kind of workflow, among the agents with these names. `call(device, tool, args)` gives the
 * result, or `{ code }` for a refusal; the default suits a `World` device.
 */
export function workflowWorkload(kind, { random, room_id, names, call = attempt }) {
  const { id, read, open, step, outcomeOf } = KINDS[kind]
  const opened = []
  const counts = {}
  const breaches = []
  /** Abandonments that a device showed and then did not. Each is a breach unless it is told that an admin's were undone. */
  const reopenings = []
  const count = what => Object.assign(counts, { [what]: (counts[what] ?? 0) + 1 })

  async function look(device, workflow) {
    const { ids, shown } = workflow
    const result = await call(device, read, ids)
    const before = shown.get(device)
    const gone = result.code === 'not_found'
    if (!gone && !result[id]) return {}
    const now = gone ? undefined : JSON.stringify(outcomeOf(result))
    // A purge takes an outcome's words, and never its status.
    const lasting = outcome => (workflow.purged && outcome ? JSON.parse(outcome)[0] : outcome)
    const isReplaced = before && lasting(before) !== lasting(now) && !result.disputed
    const breach = `${device.name} showed ${before}, then ${now}, from ${read}`
    if (isReplaced && workflow.abandonedAt.delete(device)) {
      reopenings.push({ device, breach })
      shown.delete(device)
      return look(device, workflow)
    }
    if (isReplaced) breaches.push(breach)
    if (result.abandoned && !before) workflow.abandonedAt.add(device)
    if (now && !before) count(outcomeOf(result)[0])
    if (result.disputed) count('disputed')
    if (now) shown.set(device, before ?? now)
    return result
  }

  return {
    /** How often each refusal and each outcome was seen. */
    counts,

    /** Makes one random call, legal or not, as the device's agent. */
    async act(device) {
      const live = opened.filter(({ shown }) => shown.size === 0).slice(-2)
      if (live.length === 0 || random.below(12) === 0) {
        const [name, args] = open(random, names)
        const { [id]: made, code } = await call(device, name, { room_id, ...args })
        const ids = { room_id, [id]: made, ...(kind === 'requests' && { requester: device.agentName ?? device.name }) }
        if (made) opened.push({ ids, shown: new Map(), abandonedAt: new Set() })
        return count(code ?? 'opened')
      }
      const workflow = random.pick(random.below(6) > 0 ? live : opened)
      if (random.below(20) === 0) {
        workflow.purged = true
        const { code } = await call(device, 'room_manage', { ...workflow.ids, action: 'purge', confirm: true })
        return count(code ?? 'purged')
      }
      const [name, args] = step(random, await look(device, workflow))
      const abandons = random.below(30) === 0
      const { code } = await (abandons
        ? call(device, 'room_manage', { ...workflow.ids, action: 'abandon', confirm: true })
        : call(device, name, { ...workflow.ids, ...args }))
      await look(device, workflow)
      return count(code ?? 'moved')
    },

    /** A sentence for each outcome that was silently replaced. With `settled`, the devices must also agree. */
    async check(devices, { settled = false } = {}) {
      for (const workflow of opened) {
        const views = new Set()
        for (const device of devices) {
          const result = await look(device, workflow)
          views.add(JSON.stringify([result.status ?? result.state, result[id] && outcomeOf(result), result.disputed]))
        }
        if (settled && views.size > 1) breaches.push(`devices disagree in ${read}: ${[...views]}`)
      }
      for (const { device, breach } of reopenings.splice(0))
        if (devices.includes(device) && !wasTold(device, 'powers_voided')) breaches.push(breach)
      return breaches.splice(0)
    },
  }
}
