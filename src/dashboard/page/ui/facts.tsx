import type { JSX } from 'preact'
import { Value } from './markdown.tsx'
import { textOf } from './words.ts'

/** Where a long name may break: between its words, as in max_retries or maxRetries. */
const JOINTS = /(?<=[_./])|(?<=\p{Ll})(?=\p{Lu})/u

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** An object's members as a list of terms. Any other value is shown as it is. */
export function Facts({ of }: { of: unknown }): JSX.Element {
  if (!isRecord(of)) return <Value of={of} />
  return (
    <dl class="facts">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name.split(JOINTS).map(word => [word, <wbr key={word} />])}</dt>
          <dd>{textOf(value)}</dd>
        </div>
      ))}
    </dl>
  )
}
