import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { quoteLong } from '../../../base/json-numbers.ts'
import { Field } from './controls.tsx'
import { type Format, formatOf, parseTyped } from './typed-value.ts'

const LONG_NUMBER = 'A number here is too long to keep as a number. It is saved in quotes, with every digit.'

interface ValueFieldProps {
  label: string
  name: string
  /** What it starts with. A later change leaves what was typed alone. */
  value?: unknown
  hint?: string
  required?: boolean
  autofocus?: boolean
}

/** Text or JSON, for a dialog. Read it with `valueIn`. */
export function ValueField({ label, name, value, hint, ...attributes }: ValueFieldProps): JSX.Element {
  const isText = typeof value === 'string'
  const [typed, setTyped] = useState(isText ? value : (JSON.stringify(value, null, 2) ?? ''))
  const [chosen, choose] = useState<Format | undefined>(value === undefined ? undefined : isText ? 'Text' : 'JSON')
  const format = chosen ?? formatOf(typed)
  return (
    <div class="value-field" data-format={format}>
      <Field label={label} hint={format === 'JSON' && quoteLong(typed) !== typed ? LONG_NUMBER : hint}>
        <textarea
          name={name}
          rows={6}
          {...attributes}
          value={typed}
          onInput={event => setTyped(event.currentTarget.value)}
        />
      </Field>
      <select
        name={name}
        aria-label="Format"
        value={format}
        onChange={event => choose(event.currentTarget.value as Format)}
      >
        <option>Text</option>
        <option>JSON</option>
      </select>
    </div>
  )
}

/** What a `ValueField` holds, or undefined if it is empty. It throws, in words for the dialog, if the JSON is not valid. */
export function valueIn({ all }: { all(name: string): string[] }, name: string): unknown {
  const [typed = '', format] = all(name)
  return parseTyped(typed, format as Format)
}
