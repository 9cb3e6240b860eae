import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { Icon, type IconName } from './icon.tsx'
import type { Children } from './parts.tsx'
import { report } from './toasts.tsx'

interface ButtonProps extends Children {
  /** While its promise is open the button is busy, and its failure is shown. */
  onClick(): unknown
  icon?: IconName
  kind?: 'primary' | 'danger' | 'quiet'
  /** For a button that shows only an icon, or whose text needs its row to be understood. */
  label?: string
  /** It takes no press for the moment, and keeps the focus. */
  resting?: boolean
}

export function Button({ onClick, icon, kind, label, resting, children }: ButtonProps): JSX.Element {
  const [busy, setBusy] = useState(false)
  const press = async (): Promise<void> => {
    if (busy || resting) return
    setBusy(true)
    await (async () => onClick())().catch(report)
    setBusy(false)
  }
  return (
    <button
      type="button"
      class={kind}
      aria-busy={busy}
      aria-disabled={resting || undefined}
      aria-label={label}
      title={children ? undefined : label}
      onClick={press}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  )
}

/** A way past a long run of controls. It shows only while it has the focus. */
export const Skip = ({ to, onSkip }: { to: string; onSkip(): void }): JSX.Element => (
  <button type="button" class="skip" onClick={onSkip}>
    Skip to {to}
  </button>
)

interface FieldProps extends Children {
  label: string
  hint?: string
  /** The operation's argument that it fills, where that is not its control's name. An error about it then names the label. */
  argument?: string
}

export const Field = ({ label, hint, argument, children }: FieldProps): JSX.Element => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
  <label class="field" data-argument={argument}>
    <span>{label}</span>
    {children}
    {hint && <small>{hint}</small>}
  </label>
)

export const SearchBox = ({
  label,
  value,
  onInput,
}: {
  label: string
  value: string
  onInput(text: string): void
}): JSX.Element => (
  <div class="search">
    <Icon name="search" />
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={1000}
      value={value}
      onInput={event => onInput(event.currentTarget.value)}
    />
  </div>
)

export function Tabs<Choice extends string>(props: {
  label: string
  choices: readonly Choice[]
  chosen: Choice
  onChoose(choice: NoInfer<Choice>): void
}): JSX.Element {
  return (
    <fieldset class="tabs" aria-label={props.label}>
      {props.choices.map(choice => (
        <button
          key={choice}
          type="button"
          aria-pressed={choice === props.chosen}
          onClick={() => props.onChoose(choice)}
        >
          {choice}
        </button>
      ))}
    </fieldset>
  )
}

export function Copyable({ text, label }: { text: string; label: string }): JSX.Element {
  const [copied, setCopied] = useState(false)
  return (
    <div class="copyable">
      <input readOnly aria-label={label} value={text} onFocus={event => event.currentTarget.select()} />
      <Button
        icon={copied ? 'check' : 'copy'}
        onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
      >
        {copied ? 'Copied' : 'Copy'}
      </Button>
    </div>
  )
}

export function chooseFiles(onChosen: (files: File[]) => unknown, multiple: boolean = true): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple })
  input.addEventListener('change', () => (async () => onChosen([...(input.files ?? [])]))().catch(report))
  input.click()
}
