import type { JSX } from 'preact'
import { Icon } from '../ui/icon.tsx'
import { Badge, type Tone } from '../ui/parts.tsx'

export type Freshness = 'current' | 'changed' | 'gone' | 'unknown'

export const FRESHNESS: Record<Freshness, { status: string; tone: Tone }> = {
  current: { status: 'current', tone: 'good' },
  changed: { status: 'files changed', tone: 'warn' },
  gone: { status: 'files gone', tone: 'bad' },
  unknown: { status: 'not compared', tone: 'plain' },
}

export const PrivateMark = (): JSX.Element => (
  <span class="badge private">
    <Icon name="private" /> Private
  </span>
)

/** What a row of a list says about a key. */
export const Marks = (key: {
  conflict?: boolean
  disputed?: boolean
  freshness?: Freshness
  isPrivate?: boolean
}): JSX.Element => (
  <>
    {key.isPrivate && <PrivateMark />}
    {key.conflict && <Badge status="conflict" />}
    {key.disputed && <Badge status="disputed" />}
    {key.freshness && key.freshness !== 'unknown' && <Badge {...FRESHNESS[key.freshness]} />}
  </>
)
