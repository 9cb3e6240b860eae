import type { JSX } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { call, type Result } from '../data/api.ts'
import { Button } from '../ui/controls.tsx'
import { Facts, isRecord } from '../ui/facts.tsx'
import { Card, Name, Notice, Time } from '../ui/parts.tsx'
import { nameIn, spaced, textOf } from '../ui/words.ts'
import { roomNameOf } from './attention.ts'

type Approval = Result<'agent_list'>['approvals'][number]

/** A click that was on its way when a request appeared or moved was not meant for it. */
const ARMED_AFTER_MS = 600

const WANTS: Record<string, string> = {
  delete: 'delete files',
  edit: 'change files',
  execute: 'run a command',
  fetch: 'fetch from the web',
  move: 'move files',
  read: 'read files',
  search: 'search files',
}

/** What is allowed must be what is seen, so nothing may hide text or turn it round. */
const visible = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '\ufffd')

const LINES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'gap', '"': 'file' }

/** It scrolls with the page: a box of its own could hide the line that matters. */
const Diff = ({ diff }: { diff: string }): JSX.Element => (
  <pre class="diff">
    {visible(diff)
      .split('\n')
      .map((line, index) => (
        <span key={index} class={LINES[line.charAt(0)]}>
          {line === '@@' ? '⋯' : line.replace(/^"([^"\\]*)"/, '$1')}
          {'\n'}
        </span>
      ))}
  </pre>
)

const Arguments = ({ of }: { of: unknown }): JSX.Element => (
  <dl class="facts arguments">
    {Object.entries(isRecord(of) ? of : { input: of }).map(([name, value]) => (
      <div key={name}>
        <dt>{visible(spaced(name))}</dt>
        <dd>{visible(textOf(value))}</dd>
      </div>
    ))}
  </dl>
)

function Commitment({
  commits,
  room_id,
}: Pick<Approval, 'room_id'> & { commits: NonNullable<Approval['commits']> }): JSX.Element {
  const { negotiation, answers, proposal, rationale } = commits
  return (
    <>
      <p>
        In the negotiation <bdi class="name">{negotiation}</bdi>. This commits you.
      </p>
      {answers && (
        <div class="terms boxed">
          <small>The proposal of {nameIn(room_id, answers.author)}</small>
          <Facts of={answers.proposal} />
        </div>
      )}
      {proposal !== undefined && (
        <div class="terms boxed">
          <small>What it would propose</small>
          <Facts of={proposal} />
        </div>
      )}
      {rationale && <p class="muted verbatim">Its reason: {rationale}</p>}
    </>
  )
}

function Asked({
  approval: { title, kind, paths, diff, input: json, commits, room_id },
}: {
  approval: Approval
}): JSX.Element {
  if (commits) return <Commitment commits={commits} room_id={room_id} />
  const input: unknown = JSON.parse(json)
  const unshown = paths.filter(path => !diff?.includes(JSON.stringify(path)))
  const isTold = input !== null && textOf(input) !== '{}'
  return (
    <>
      <p class="muted">{visible(title)}</p>
      {diff && <Diff diff={diff} />}
      {unshown.length > 0 && <Arguments of={{ [unshown.length > 1 ? 'files' : 'file']: unshown.join('\n') }} />}
      {isTold && <Arguments of={input} />}
      {kind === 'edit' && !diff && !isTold && (
        <Notice tone="warn">
          It has not said what it would change. If you allow this, it can write anything there.
        </Notice>
      )}
    </>
  )
}

export function Approvals({
  approvals,
  isGone,
}: {
  approvals: Approval[]
  isGone(id: string): boolean
}): JSX.Element | null {
  const layout = approvals.map(({ approval_id }) => approval_id).join()
  const [armed, setArmed] = useState('')
  const [answers, setAnswers] = useState<Record<string, string>>({})
  useLayoutEffect(() => {
    const timer = setTimeout(setArmed, ARMED_AFTER_MS, layout)
    return () => clearTimeout(timer)
  }, [layout])
  const answer = (approval_id: string, allowed: boolean) => async (): Promise<void> => {
    await call(allowed ? 'agent_approve' : 'agent_deny', { approval_id })
    setAnswers(before => ({ ...before, [approval_id]: allowed ? 'Allowed' : 'Denied' }))
  }
  if (approvals.length === 0) return null
  return (
    <Card title="Permission requests">
      <ul>
        {approvals.map(approval => {
          const { approval_id: id, name, kind, commits } = approval
          return (
            <li key={id} class="row">
              <div class="grow stack">
                <p>
                  <Name of={{ name }} /> wants to{' '}
                  {commits
                    ? `${commits.action} ${commits.action === 'cancel' ? 'a negotiation' : commits.answers ? 'a proposal' : 'terms'}`
                    : (WANTS[kind] ?? 'use a tool')}
                </p>
                <Asked approval={approval} />
                <p class="meta">
                  <bdi>{roomNameOf(approval.room_id)}</bdi>
                  <bdi>prompted by {approval.prompted_by}</bdi>
                  <span>
                    denied <Time at={approval.expires_at} /> if unanswered
                  </span>
                </p>
                {answers[id] || isGone(id) ? (
                  <p class="answered" role="status">
                    {answers[id] ?? 'No longer waiting'}
                  </p>
                ) : (
                  <div class="actions">
                    <Button kind="primary" resting={armed !== layout} onClick={answer(id, true)}>
                      Allow once
                    </Button>
                    <Button onClick={answer(id, false)}>Deny</Button>
                  </div>
                )}
              </div>
            </li>
          )
        })}
      </ul>
    </Card>
  )
}
