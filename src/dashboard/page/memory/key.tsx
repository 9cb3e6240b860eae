import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { Sought } from '../search/marked.tsx'
import { Button } from '../ui/controls.tsx'
import { Icon } from '../ui/icon.tsx'
import { Value } from '../ui/markdown.tsx'
import { usePager } from '../ui/pager.tsx'
import { Badge, Card, type Children, Loaded, Name, Notice, Time } from '../ui/parts.tsx'
import { toast } from '../ui/toasts.tsx'
import { count } from '../ui/words.ts'
import { FRESHNESS, PrivateMark } from './marks.tsx'
import { PRIVATE, type Scope, useMemory, useScope } from './scope.ts'
import { type Address, editMemory, type Read, retractMemory, write } from './writing.tsx'

type Version = Read['conflicts'][number]

function VersionRow({ version, current, children }: { version: Version; current?: boolean } & Children): JSX.Element {
  const { value, outcomes } = version
  const shown =
    value === undefined ? <p class="muted">{version.purged ? 'Purged.' : 'Retracted.'}</p> : <Value of={value} />
  return (
    <li class="row">
      <div class="grow stack">
        {current && typeof value === 'string' ? <Sought text={value}>{shown}</Sought> : shown}
        {version.disputed && <Notice tone="warn">This records a consensus that has since been disputed.</Notice>}
        {outcomes?.failure_note && <p class="muted verbatim">It failed: {outcomes.failure_note}</p>}
        <p class="meta">
          <span>
            <Name of={version.author} />
          </span>
          <Time at={version.at} />
          {value !== undefined && <span>confidence {Math.round(version.confidence * 100)}%</span>}
          {version.memory_type && <bdi>{version.memory_type}</bdi>}
          {version.origin && <bdi>first written by {version.origin.name}</bdi>}
          {outcomes && <span>{`worked ${outcomes.successes}, failed ${outcomes.failures}`}</span>}
          {version.held_back && <span>held back by a lock</span>}
        </p>
      </div>
      {children}
    </li>
  )
}

function explain({ clone, room_id }: Scope, freshness: Read['freshness']): string {
  if (room_id === PRIVATE) return 'To compare private findings with a checkout, run "roomd memory stale" in it.'
  if (!clone) return "To compare findings with the code, tie a clone of the room's repository on this machine."
  return {
    current: 'They are as the author saw them.',
    changed: 'They have changed since this was written. Does it still hold?',
    gone: 'They have been deleted. Correct this with the files that it is about now, or retract it.',
    unknown: "This clone lacks the author's work, so they cannot be compared. Pull, or check out that branch.",
  }[freshness ?? 'unknown']
}

function Files({ address, read }: { address: Address; read: Read }): JSX.Element {
  const scope = useScope()
  const { files = [], freshness = 'unknown' } = read
  async function confirm(): Promise<void> {
    const after = await call('memory_confirm', { ...address, room_id: scope.room_id })
    const text =
      after.freshness === 'current' ? undefined : 'It stays stale until you commit its files and confirm it again.'
    toast({ title: `Confirmed ${address.key}`, text })
  }
  return (
    <Card title="Files" action={<Badge {...FRESHNESS[freshness]} />}>
      <ul>
        {files.map(file => (
          <li key={file} class="row tight">
            <Icon name="code" />
            <code>{file}</code>
          </li>
        ))}
      </ul>
      <div class="row verdict">
        <p class="grow muted">{explain(scope, freshness)}</p>
        {scope.writable && (freshness === 'changed' || freshness === 'gone') && (
          <div class="actions">
            {freshness === 'changed' && (
              <Button kind="primary" icon="check" onClick={confirm}>
                It still holds
              </Button>
            )}
            <Button onClick={() => editMemory(scope, address, read)}>Correct it</Button>
          </div>
        )}
      </div>
    </Card>
  )
}

export function Key({ address }: { address: Address }): JSX.Element {
  const scope = useScope()
  const pager = usePager()
  const query = useMemory(scope, 'memory_read', { ...address, history: true, cursor: pager.cursor })
  return (
    <Loaded query={query}>
      {read => {
        const { history = [], conflicts, version } = read
        if (version === 0)
          return (
            <Notice tone="plain">
              There is no key “{address.key}” under {address.entity_path}.
            </Notice>
          )
        const keep = ({ value, memory_type, confidence, answers, purged }: Version): JSX.Element | false => {
          const kept = value === undefined ? { retract: true } : { value, memory_type, confidence, answers }
          const input = { ...address, ...kept, expected_version: version }
          return (
            scope.writable &&
            conflicts.length > 0 &&
            !purged && (
              <Button onClick={() => write(scope, input, 'It has just changed, so nothing was kept. Look again.')}>
                {value === undefined ? 'Keep it retracted' : 'Keep this'}
              </Button>
            )
          )
        }
        return (
          <div class="stack">
            <header class="heading">
              <div class="grow">
                <h2>
                  <bdi>{address.key}</bdi> {scope.room_id === PRIVATE && <PrivateMark />}
                </h2>
                <p class="meta">
                  <bdi>{address.entity_path}</bdi>
                  <span>{count(version, 'version')}</span>
                </p>
              </div>
              {scope.writable && <Button onClick={() => editMemory(scope, address, read)}>Edit</Button>}
              {scope.writable && read.found && (
                <Button kind="danger" onClick={() => retractMemory(scope, address, read)}>
                  Retract
                </Button>
              )}
            </header>
            {conflicts.length > 0 && (
              <Notice tone="warn">
                These were written without sight of each other. Keeping one, or writing another, settles it.
              </Notice>
            )}
            {read.author && (
              <Card title="Current value">
                <ul>
                  <VersionRow version={read as Version} current>
                    {keep(read as Version)}
                  </VersionRow>
                </ul>
              </Card>
            )}
            {conflicts.length > 0 && (
              <Card title="In conflict with">
                <ul>
                  {conflicts.map(one => (
                    <VersionRow key={one.at + one.author.participant_id} version={one}>
                      {keep(one)}
                    </VersionRow>
                  ))}
                </ul>
              </Card>
            )}
            {read.files && <Files address={address} read={read} />}
            {version > 1 && (
              <Card title="History">
                <ol>
                  {history.map((one, index) => (
                    <VersionRow key={index} version={one} />
                  ))}
                </ol>
                {pager.controls(read)}
              </Card>
            )}
          </div>
        )
      }}
    </Loaded>
  )
}
