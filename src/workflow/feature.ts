import { z } from 'zod'
import { isClosed } from '../authority/charter.ts'
import { firstOf } from '../base/iterables.ts'
import { either } from '../base/wording.ts'
import { type Feature, onEntry } from '../host/feature.ts'
import type { Host } from '../host/host.ts'
import { nameOf } from '../host/participants.ts'
import { oneLine } from '../host/text.ts'
import { authorOf } from '../room/author.ts'
import type { AnyKind } from '../room/kind.ts'
import type { Room } from '../room/room.ts'
import { type Flow, isOpen, nounOf, publicIdOf, titleOf } from './flow.ts'
import { casesBefore, openCases } from './lists.ts'
import { namesOf } from './parties.ts'
import type { Shape } from './rules.ts'
import { WorkflowRunner } from './runner.ts'
import { briefOutput, showBrief } from './shown.ts'
import type { Case } from './step-tables.ts'

/** `room_info` lists this many open workflows of a kind, and those that have ended among the latest few. */
const LISTED_OPEN = 20
const LISTED_LATEST = 5
const MOST_OPEN_WORK = 100
const BRIEFING_ORDER = 80

function listed<S extends Shape>(host: Host, room: Room, flow: Flow<S>): { shown: Case<S>[]; more: boolean } {
  const open = openCases(host, room, flow, LISTED_OPEN + 1)
  const latest = Array.from(firstOf(casesBefore(room, flow), LISTED_LATEST), ([, found]) => found)
  return {
    shown: [...open.slice(0, LISTED_OPEN), ...latest.filter(found => !isOpen(found))],
    more: open.length > LISTED_OPEN,
  }
}

/** What a kind of workflow registers besides its operations. With `listEnded`, `room_info` has recent outcomes too. */
export function workflowParts<S extends Shape>(
  flow: Flow<S>,
  { listEnded }: { listEnded: boolean },
): Omit<Feature, 'operations'> {
  const noun = nounOf(flow)
  const runner = (host: Host): WorkflowRunner<S> => new WorkflowRunner(host, flow)
  const kinds: AnyKind[] = Object.values(flow.cases.kinds)

  function render(host: Host, room: Room, { id, key }: { id: string; key: string }, agent: string): object | undefined {
    const found = flow.cases.get(room.state, id)
    if (!found || (isOpen(found) && isClosed(room.charter))) return undefined
    const me = authorOf(host.identity.person, host.identity.device.id, agent).id
    const offer = flow.offers(host, room, found).find(offer => offer.to === me && offer.key === key)
    return (
      offer && {
        [flow.idField]: publicIdOf(flow, found),
        ...offer.fields(),
        case_id: either('', id),
        subject: either('', titleOf(flow, found)),
      }
    )
  }

  function line(host: Host, room: Room, found: Case<S>): string {
    const waiting = isOpen(found) ? namesOf(room, flow.awaited(host, room, found)) : ''
    const status = [flow.status(found), found.dispute && 'disputed', waiting && `waiting for ${waiting}`]
    const from = `${oneLine(publicIdOf(flow, found))}, from ${nameOf(room, found.opening.author)}`
    return `${JSON.stringify(oneLine(titleOf(flow, found), 120))} (${from}): ${status.filter(Boolean).join(', ')}`
  }

  return {
    kinds,
    watchers: kinds.map(kind =>
      onEntry(kind, (host, room, filed) => host.service(runner).review(room, flow.cases.idOf(filed))),
    ),
    start: host => void host.service(runner),
    inbox: Object.fromEntries(flow.inboxKinds.map(kind => [kind, render])),
    openWork: (host, room) =>
      openCases(host, room, flow, MOST_OPEN_WORK).map(found => ({
        kind: noun,
        id: publicIdOf(flow, found),
        summary: oneLine(titleOf(flow, found)),
        waiting_on: isClosed(room.charter) ? [] : flow.awaited(host, room, found),
      })),
    roomInfo: {
      shape: { [`${noun}s`]: z.array(briefOutput), [`more_${noun}s`]: z.boolean().optional() },
      get({ host }, room) {
        const { shown, more } = listed(host, room, flow)
        return {
          [`${noun}s`]: shown.flatMap(found =>
            listEnded || isOpen(found) || found.dispute ? showBrief(host, room, flow, found) : [],
          ),
          ...(more && { [`more_${noun}s`]: true }),
        }
      },
    },
    briefing: [
      {
        order: BRIEFING_ORDER,
        title: `${noun.charAt(0).toUpperCase()}${noun.slice(1)}s`,
        lines: ({ host }, room) => listed(host, room, flow).shown.map(found => line(host, room, found)),
      },
    ],
  }
}
