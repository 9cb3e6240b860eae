import { isClosed } from '../authority/charter.ts'
import { type Cancel, SECOND } from '../base/clock.ts'
import { either, type Words, words } from '../base/wording.ts'
import type { Host } from '../host/host.ts'
import { nameOf, ownAgents, showAuthor } from '../host/participants.ts'
import { oneLine } from '../host/text.ts'
import type { Draft } from '../log/entry.ts'
import { authors } from '../room/author.ts'
import type { Room } from '../room/room.ts'
import type { State } from '../state/state.ts'
import { deciderOf, type Flow, isOpen, nounOf, publicIdOf, titleOf } from './flow.ts'
import { isGone, isLocal } from './parties.ts'
import type { Shape } from './rules.ts'
import { DISPUTES } from './shown.ts'
import { StaleOffers } from './stale-offers.ts'
import type { Case } from './step-tables.ts'

const RETRY_AFTER = 5 * SECOND

/** Writes that are about one workflow take turns, so each sees what the one before filed. */
export const aboutWorkflow = (id: string): string => `workflow:${id}`

/** Writes the outcome, if this daemon is the decider and one is due. */
export async function conclude<S extends Shape>(host: Host, room: Room, flow: Flow<S>, id: string): Promise<void> {
  const plan = (): Draft[] => {
    const found = flow.cases.get(room.state, id)
    if (!found || !isOpen(found) || isClosed(room.charter) || !room.me) return []
    const decider = deciderOf(flow, found)
    const result = isLocal(host, room, decider) && !isGone(room, decider) && flow.due(host, room, found)
    if (!result) return []
    const agent = authors.get(room.state, decider)?.agent
    const drafts = [flow.cases.outcomeDraft(found, result), ...(flow.alongside?.(room, found, result) ?? [])]
    return drafts.map(draft => ({ ...draft, agent }))
  }
  if (plan().length > 0) await room.write(plan, aboutWorkflow(id))
}

/** Does for one kind of workflow what no agent asks for: fills inboxes, keeps time and writes outcomes that are due. */
export class WorkflowRunner<S extends Shape> {
  readonly #alarms = new Map<string, Cancel>()
  readonly #staleOffers: StaleOffers

  /** The workflows to look at though no standing entry says so: after a start or a rebuild, or for a void entry. */
  readonly #overlooked = (state: State): Set<string> => {
    const { cut } = this.flow.cases
    const ids = new Set(Array.from(cut.entries(state), ([id]) => id))
    cut.watch(state, id => ids.add(id))
    return ids
  }

  constructor(
    private readonly host: Host,
    private readonly flow: Flow<S>,
  ) {
    this.#staleOffers = new StaleOffers(host)
    host.rooms.opened.on(room => {
      room.governed.on(() => this.#reviewOpen(room))
      room.changed.on(() => this.#reviewOverlooked(room))
    })
    host.rooms.relisted.on(room => this.#reviewOpen(room))
    host.onClose(() => {
      for (const cancel of this.#alarms.values()) cancel()
    })
  }

  /** Harmless to repeat. */
  review(room: Room, id: string): void {
    const { host, flow } = this
    if (host.stopping.aborted || host.rooms.get(room.id) !== room) return
    const found = flow.cases.get(room.state, id)
    if (found) this.#attend(room, found)
    else this.#tellWithdrawn(room, id)
  }

  #attend(room: Room, found: Case<S>): void {
    const { host, flow } = this
    const { id } = found
    if (found.dispute) this.#tellDispute(room, found)
    const ours = flow.cases.format.rules.parties(found.opening).filter(party => isLocal(host, room, party))
    if (ours.length === 0) return
    if (found.outcome) for (const party of ours) this.#staleOffers.note(showAuthor(room, party).name, room.id, id)
    for (const { to, kind, key } of flow.offers(host, room, found)) {
      host.inbox.deliverTo(room, [to], { id: `${id}/${key}`, kind, data: { id, key } })
    }
    this.#tellUncounted(room, found)
    const live = isOpen(found) && !isClosed(room.charter)
    this.#wakeAt(room, id, live ? flow.changesAt?.(host, room, found) : undefined)
    if (!live) return
    host.background(`concluding a ${nounOf(flow)}`, () =>
      conclude(host, room, flow, id).catch(error => {
        this.#wakeAt(room, id, host.env.clock.now() + RETRY_AFTER)
        throw error
      }),
    )
  }

  #reviewLater(room: Room, id: string): void {
    this.host.background(`reviewing a ${nounOf(this.flow)}`, () => this.review(room, id))
  }

  #reviewOpen(room: Room): void {
    this.host.background(`finding each open ${nounOf(this.flow)}`, () => {
      for (const [id, { parties }] of this.flow.cases.open(room.state)) {
        if (parties.some(party => isLocal(this.host, room, party))) this.#reviewLater(room, id)
      }
    })
  }

  #reviewOverlooked(room: Room): void {
    this.host.background(`finding each ${nounOf(this.flow)} that was cut`, () => {
      const ids = room.state.cache(this.#overlooked)
      for (const id of ids) if (ids.delete(id)) this.#reviewLater(room, id)
    })
  }

  #wakeAt(room: Room, id: string, at: number | undefined): void {
    const { clock } = this.host.env
    const key = room.id + id
    this.#alarms.get(key)?.()
    this.#alarms.delete(key)
    if (at === undefined || this.host.stopping.aborted) return
    this.#alarms.set(
      key,
      clock.after(at - clock.now(), () => this.#reviewLater(room, id)),
    )
  }

  #notice(found: Case<S>, about: string, says: (name: Words) => Words): object {
    const { flow } = this
    const id = publicIdOf(flow, found)
    const text = words`${says(either(`${nounOf(flow)} ${oneLine(id)}`, `the ${nounOf(flow)} "${oneLine(titleOf(flow, found))}"`))} ${either(`Call ${flow.statusTool} to see where it stands.`)}`
    return { about, text, [flow.idField]: id }
  }

  #tellDispute(room: Room, found: Case<S>): void {
    const { dispute, outcome } = found
    const data = this.#notice(
      found,
      'disputed',
      name => words`The outcome of ${name} is disputed. ${dispute ? DISPUTES[dispute] : ''}`,
    )
    // Told again if another outcome takes the first place.
    const id = `${found.id}/disputed/${outcome?.ref.id}`
    for (const agent of ownAgents(room, this.host.identity)) {
      this.host.inbox.deliver(agent, { id, kind: 'notice', room: room.id, data })
    }
  }

  /** Its parties may be at work on it. */
  #tellWithdrawn(room: Room, id: string): void {
    const { host, flow } = this
    const opening = flow.cases.withdrawn(room.state, id)
    if (!opening) return
    const name = flow.publicId?.(opening.body) ?? id
    const text = words`${either(`The ${nounOf(flow)} ${oneLine(name)}`, `A ${nounOf(flow)}`)} is withdrawn: ${nameOf(room, opening.author)} had lost the right to write. Stop work on it.`
    const others = flow.cases.format.rules.parties(opening).filter(party => party !== opening.author)
    const data = { about: 'withdrawn', text, [flow.idField]: name }
    host.inbox.deliverTo(room, others, { id: `${id}/withdrawn`, kind: 'notice', data })
  }

  #tellUncounted(room: Room, found: Case<S>): void {
    const why = found.outcome ? 'it had ended before that arrived' : 'others had moved in the meantime'
    for (const { author, ref } of found.uncounted) {
      const data = this.#notice(found, 'uncounted', name => words`What you sent to ${name} was not counted: ${why}.`)
      this.host.inbox.deliverTo(room, [author], { id: `${ref.id}/uncounted`, kind: 'notice', data })
    }
  }
}
