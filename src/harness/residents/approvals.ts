import type { ToolCallUpdate } from '@agentclientprotocol/sdk'
import { z } from 'zod'
import { isoTime, MINUTE } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { toHex } from '../../base/ids.ts'
import { either } from '../../base/wording.ts'
import { proposalOutput } from '../../features/negotiation/shown.ts'
import type { Host } from '../../host/host.ts'
import { oneLine } from '../../host/text.ts'
import { showEdits } from './edits.ts'
import { pathsOf } from './permissions.ts'
import type { Policy } from './policy.ts'

const DENIED_AFTER = 15 * MINUTE

const commitmentOutput = z.object({
  action: z.string(),
  negotiation: z.string(),
  answers: proposalOutput.optional(),
  proposal: z.unknown().optional(),
  rationale: z.string().optional(),
})
export type Commitment = z.infer<typeof commitmentOutput>

export const approvalOutput = z.object({
  approval_id: z.string(),
  name: z.string(),
  room_id: z.string(),
  title: z.string(),
  kind: z.string(),
  paths: z.array(z.string()),
  input: z.string().describe("The tool's arguments, whole, as JSON."),
  diff: z.string().nullable().describe('What it would change in files, whole.'),
  commits: commitmentOutput.optional().describe('The step in a negotiation that it would commit you to.'),
  prompted_by: z.string(),
  asked_at: z.string(),
  expires_at: z.string(),
})
export type Approval = z.infer<typeof approvalOutput>

export interface Question {
  policy: Policy
  call: ToolCallUpdate
  /** The daemon's own account, which no resident can word. */
  commits?: Commitment
  promptedBy: string
  /** The turn is over, and the question with it. */
  withdrawn: AbortSignal
}

/** Residents' tool calls that wait for this machine's operator. Nothing that comes from a room can answer one. */
export class Approvals {
  readonly #waiting = new Map<string, { approval: Approval; settle(allowed: boolean): void }>()

  constructor(private readonly host: Host) {}

  all(): Approval[] {
    return Array.from(this.#waiting.values(), ({ approval }) => approval)
  }

  has(id: string): boolean {
    return this.#waiting.has(id)
  }

  ask({ policy, call, commits, promptedBy, withdrawn }: Question): Promise<boolean> {
    const { env, inbox, identity, agents } = this.host
    const now = env.clock.now()
    const approval: Approval = {
      approval_id: toHex(env.random(4)),
      name: policy.agent,
      room_id: policy.room,
      title: call.title ?? call.name ?? 'a tool',
      kind: call.kind ?? 'other',
      paths: pathsOf(call),
      input: JSON.stringify(call.rawInput ?? null),
      diff: showEdits(call),
      ...(commits && { commits }),
      prompted_by: promptedBy,
      asked_at: isoTime(now),
      expires_at: isoTime(now + DENIED_AFTER),
    }
    const id = approval.approval_id
    return new Promise(resolve => {
      if (withdrawn.aborted) return resolve(false)
      const deny = (): void => settle(false)
      const cancel = env.clock.after(DENIED_AFTER, deny)
      const settle = (allowed: boolean): void => {
        cancel()
        withdrawn.removeEventListener('abort', deny)
        this.#waiting.delete(id)
        this.host.background('clearing a notice', () =>
          inbox.acknowledge(identity.name, inbox.last, item => item.id === id),
        )
        agents.changed.emit()
        resolve(allowed)
      }
      withdrawn.addEventListener('abort', deny)
      this.#waiting.set(id, { approval, settle })
      const text = `${policy.agent} asks to use: ${oneLine(approval.title)}. See it with "roomd agent list", then run "roomd agent approve ${id}" or "roomd agent deny ${id}".`
      inbox.deliver(identity.name, {
        id,
        kind: 'notice',
        shownAs: 'approval',
        room: policy.room,
        data: { text, approval_id: id },
      })
      agents.changed.emit()
    })
  }

  answer(id: string, allowed: boolean): Approval {
    const waiting = this.#waiting.get(id)
    if (!waiting)
      throw new RoomdError(
        'not_found',
        either(
          'Nothing waits under that id; it may have lapsed. See "roomd agent list".',
          'That request is no longer waiting. It was answered, or it lapsed.',
        ),
      )
    waiting.settle(allowed)
    return waiting.approval
  }
}

export const approvals = (host: Host): Approvals => new Approvals(host)
