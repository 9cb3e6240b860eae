import type { ComponentChildren, JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Fault } from '../../../base/errors.ts'
import { Failure } from '../data/api.ts'
import { Store, useStore } from '../data/store.ts'
import { Notice } from './parts.tsx'
import { Prose } from './prose.tsx'

/** A form's values. One left empty is undefined. */
export interface Answers {
  text(name: string): string | undefined
  number(name: string): number | undefined
  all(name: string): string[]
  /** A list that was typed with an item on each line. */
  lines(name: string): string[]
}

export interface Question {
  title: string
  body: ComponentChildren
  /** The label of the button that goes ahead. Without it the dialog only tells. */
  action?: string
  danger?: boolean
  /** If it throws, the dialog stays open with the reason and what was typed. If it gives false, it just stays open. */
  submit?(answers: Answers): unknown
  /** Stops a `submit` that is under way. Without it the dialog stays until that has ended, since it would go on unseen. */
  cancel?(): unknown
}

type Asked = Question & { settle(done: boolean): void }
const asked = new Store<Asked[]>([])

/** Shows a dialog. It resolves, to whether the person went ahead, once that is closed. */
export const ask = (question: Question): Promise<boolean> =>
  new Promise(settle => asked.set([...asked.value, { ...question, settle }]))

function answersOf(form: HTMLFormElement): Answers {
  const data = new FormData(form)
  const text = (name: string): string | undefined => String(data.get(name) ?? '').trim() || undefined
  return {
    text,
    number: name => (text(name) ? Number(text(name)) : undefined),
    all: name => data.getAll(name).map(String),
    lines: name => (text(name) ?? '').split('\n').flatMap(line => line.trim() || []),
  }
}

/** Says what was refused in the form's own labels, and takes the person to the first such field. */
function explain(error: unknown, form: HTMLFormElement): string {
  const faults = ((error instanceof Failure && error.details?.faults) || []) as Fault[]
  const fields = faults.map(({ argument }) => {
    const name = CSS.escape(argument)
    return form.querySelector<HTMLLabelElement>(`.field[data-argument="${name}"], .field:has([name="${name}"])`)
  })
  if (faults.length === 0 || fields.includes(null)) return (error as Error).message
  fields[0]?.control?.focus()
  return faults.map(({ problem }, index) => `${fields[index]?.firstElementChild?.textContent} ${problem}.`).join(' ')
}

function Dialog({ question }: { question: Asked }): JSX.Element {
  const { title, body, action, danger, submit, cancel, settle } = question
  const dialog = useRef<HTMLDialogElement>(null)
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({})
  useLayoutEffect(() => dialog.current?.showModal(), [])
  const goAhead = async (form: HTMLFormElement): Promise<void> => {
    setState({ busy: true })
    try {
      if ((await submit?.(answersOf(form))) === false) setState({})
      else dialog.current?.close('done')
    } catch (error) {
      setState({ error: explain(error, form) })
    }
  }
  const isHeld = state.busy === true && !cancel
  const closed = (): void => {
    const done = dialog.current?.returnValue === 'done'
    if (state.busy && !done) cancel?.()
    settle(done)
    asked.set(asked.value.filter(other => other !== question))
  }
  return (
    <dialog ref={dialog} aria-label={title} onClose={closed} onCancel={event => isHeld && event.preventDefault()}>
      <form
        onSubmit={event => {
          event.preventDefault()
          if (!state.busy) goAhead(event.currentTarget)
        }}
      >
        <h2>{title}</h2>
        {body}
        {state.error && (
          <Notice tone="bad">
            <Prose text={state.error} />
          </Notice>
        )}
        <footer>
          <button type="button" disabled={isHeld} onClick={() => dialog.current?.close()}>
            {action ? 'Cancel' : 'Done'}
          </button>
          {action && (
            <button type="submit" class={danger ? 'primary danger' : 'primary'} aria-busy={state.busy}>
              {action}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  )
}

export const Dialogs = (): JSX.Element => (
  <>
    {useStore(asked).map(question => (
      <Dialog key={question} question={question} />
    ))}
  </>
)
