import type { JSX } from 'preact'
import { call, Failure, type Input, type Result } from '../data/api.ts'
import { go } from '../data/route.ts'
import { Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { Value } from '../ui/markdown.tsx'
import { Name, Notice } from '../ui/parts.tsx'
import { showRemarks } from '../ui/remarks.tsx'
import { ValueField, valueIn } from '../ui/value-field.tsx'
import { PRIVATE, type Scope, useMemory } from './scope.ts'

export type Read = Result<'memory_read'>
export interface Address {
  entity_path: string
  key: string
}

/** `ifChanged` is what to say if the key is not at the version that the person has seen. */
export async function write(
  { room_id }: Scope,
  input: Omit<Input<'memory_write'>, 'room_id'>,
  ifChanged: string,
): Promise<void> {
  const { repeats } = await call('memory_write', { ...input, room_id }).catch(error => {
    throw error instanceof Failure && error.code === 'stale_revision' ? new Error(ifChanged) : error
  })
  if (repeats)
    showRemarks('Saved', { notice: `It says nearly the same as “${repeats.key}” under ${repeats.entity_path}.` })
}

const Audience = ({ scope }: { scope: Scope }): JSX.Element => (
  <p class="muted">{scope.room_id === PRIVATE ? 'It stays private.' : 'Everyone in the room can read it.'}</p>
)

const FilesField = ({ files = [] }: { files?: string[] }): JSX.Element => (
  <Field
    label="Files"
    hint="One a line, from the repository's root, such as lib/tax.js:10-24. Readers are told when they change."
  >
    <textarea name="files" class="code" rows={2} defaultValue={files.join('\n')} />
  </Field>
)

/** Undefined if they were left alone, so that the daemon keeps them and follows a rename. */
const filesIn = (files: string[], before: readonly string[] = []): string[] | undefined =>
  files.join() === before.join() ? undefined : files

export function addMemory(scope: Scope, near?: string): Promise<boolean> {
  const { topics, clone } = scope
  const roots = topics?.map(topic => topic.replace(/\/\*\*$/, '')) ?? []
  return ask({
    title: topics ? 'Add a memory' : 'Add a private memory',
    action: 'Save',
    body: (
      <>
        <Field
          label="Path"
          hint={
            topics ? `Under one of the room's topics: ${topics.join(', ')}` : 'What it is about, such as shop/checkout.'
          }
        >
          <input name="entity_path" required defaultValue={near ?? roots[0]} />
        </Field>
        <Field label="Key">
          <input name="key" required autofocus={(near ?? roots[0]) !== undefined} />
        </Field>
        <ValueField label="Value" name="value" required />
        {clone && <FilesField />}
        <Audience scope={scope} />
      </>
    ),
    async submit(answers) {
      const [entity_path = '', key = ''] = [answers.text('entity_path'), answers.text('key')]
      const input = {
        entity_path,
        key,
        value: valueIn(answers, 'value'),
        files: filesIn(answers.lines('files')),
        expected_version: 0,
      }
      await write(scope, input, 'That key has a value already. Choose another key, or open that one and edit it.')
      go(scope.href(entity_path.split('/').filter(Boolean).join('/'), key))
    },
  })
}

/** Shows what was written since the dialog opened. A save replaces only what has been on show. */
function Meanwhile({
  scope,
  address,
  shown,
}: {
  scope: Scope
  address: Address
  shown: { read: Read; opened: number }
}): JSX.Element | null {
  shown.read = useMemory(scope, 'memory_read', address).data ?? shown.read
  const { version, author, value } = shown.read
  if (version === shown.opened) return null
  return (
    <Notice tone="warn">
      <p>
        {author ? <Name of={author} /> : 'Someone'} {value === undefined ? 'retracted' : 'changed'} this meanwhile.
        Going ahead replaces that.
      </p>
      {value !== undefined && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll
        <div class="meanwhile" tabIndex={0}>
          <Value of={value} />
        </div>
      )}
    </Notice>
  )
}

const JUST_CHANGED = 'It has just changed, so nothing was saved. Look at the change, and go ahead again.'

export function editMemory(scope: Scope, address: Address, read: Read): Promise<boolean> {
  const shown = { read, opened: read.version }
  return ask({
    title: `Edit ${address.key}`,
    action: 'Save',
    body: (
      <>
        <ValueField label="Value" name="value" value={read.value} required autofocus />
        {scope.clone && <FilesField files={read.files} />}
        <Audience scope={scope} />
        <Meanwhile scope={scope} address={address} shown={shown} />
      </>
    ),
    submit(typed) {
      const { memory_type, answers, version } = shown.read
      const files = scope.clone ? filesIn(typed.lines('files'), read.files) : undefined
      const input = {
        ...address,
        value: valueIn(typed, 'value'),
        files,
        memory_type,
        answers,
        expected_version: version,
      }
      return write(scope, input, JUST_CHANGED)
    },
  })
}

export function retractMemory(scope: Scope, address: Address, read: Read): Promise<boolean> {
  const shown = { read, opened: read.version }
  return ask({
    title: `Retract ${address.key}?`,
    action: 'Retract',
    danger: true,
    body: (
      <>
        <p>Agents will no longer be given it. Its history stays, and the key can be written again.</p>
        <Meanwhile scope={scope} address={address} shown={shown} />
      </>
    ),
    submit: () => write(scope, { ...address, retract: true, expected_version: shown.read.version }, JUST_CHANGED),
  })
}
