import type { JSX } from 'preact'
import { wantsConfirming } from '../../../base/errors.ts'
import { call, Failure, type Input, type Offered, type Result } from '../data/api.ts'
import { ask } from './dialog.tsx'
import { Facts } from './facts.tsx'
import { Prose } from './prose.tsx'
import { showRemarks } from './remarks.tsx'
import { capitalized, type Named, shownName, spaced, textOf } from './words.ts'

const MOST_LISTED = 8

function itemText(item: unknown): string {
  if (typeof item === 'boolean') return item ? 'yes' : 'no'
  if (typeof item !== 'object' || item === null) return textOf(item)
  const { name, device, summary, entity_path } = item as Record<string, unknown>
  return [(name && shownName(item as Named)) ?? summary ?? entity_path ?? textOf(item), device && `on ${device}`]
    .filter(Boolean)
    .join(' ')
}

/** Not ids, and not what the message has said. */
const isWorthShowing = ([name, value]: [string, unknown]): boolean =>
  !/_id$|_at$|^(revokes_links|successor|text|upgrades_room)$/.test(name) &&
  (Array.isArray(value) ? value.length > 0 : value !== null && typeof value !== 'object')

/** The daemon's message, in which lines that start with a dash are a list. */
const Explanation = ({ text }: { text: string }): JSX.Element => (
  <div class="explanation">
    {text.split(/\n+/).map((line, index) => (
      <p key={index} class={line.startsWith('- ') ? 'point' : undefined}>
        <Prose text={line.replace(/^- /, '')} />
      </p>
    ))}
  </div>
)

function Impact({ failure: { message, details = {} } }: { failure: Failure }): JSX.Element {
  // A message that lists its points has said all that the details hold.
  if (message.includes('\n- '))
    return (
      <div class="points">
        {message.split('\n').map(line => (
          <p key={line} class={line.startsWith('- ') ? 'point' : undefined}>
            {line.replace(/^- /, '')}
          </p>
        ))}
      </div>
    )
  const facts = Object.entries(details)
    .filter(isWorthShowing)
    .filter(([, value]) => !Array.isArray(value) || !value.every(item => message.includes(itemText(item))))
    .map(([name, value]) => {
      const all = [value].flat()
      const more = all.length > MOST_LISTED ? ', and more' : ''
      return [capitalized(spaced(name)), all.slice(0, MOST_LISTED).map(itemText).join(', ') + more]
    })
  return (
    <>
      <Explanation text={message} />
      <Facts of={Object.fromEntries(facts)} />
    </>
  )
}

/** Tries something. If the daemon wants it confirmed, shows the impact that it gave. Undefined if the person declines. */
export async function confirming<Done>(
  action: string,
  attempt: (confirmed: { confirm?: true }) => Promise<Done>,
): Promise<Done | undefined> {
  try {
    return await attempt({})
  } catch (error) {
    if (!(error instanceof Failure) || !wantsConfirming(error.code)) throw error
    let result: Done | undefined
    const submit = async (): Promise<void> => {
      result = await attempt({ confirm: true })
    }
    await ask({ title: `${action}?`, body: <Impact failure={error} />, action, danger: true, submit })
    return result
  }
}

/** Makes a change: has it confirmed if the daemon wants that, and then shows what the result has to say. */
export async function perform<Name extends Offered, Given extends Input<Name>>(
  action: string,
  name: Name,
  input: Given,
): Promise<Result<Name, Given> | undefined> {
  const attempt = (more: object): Promise<Result<Name, Given> | undefined> =>
    confirming(action, confirmed => call<Name, Given>(name, { ...(input as object), ...more, ...confirmed } as Given))
  const result = await attempt({}).catch(async error => {
    if (!(error instanceof Failure) || !error.details?.can_force) throw error
    const body = <Explanation text={error.message} />
    const goesOn = await ask({
      title: `${action}?`,
      body,
      action: 'Go on anyway',
      danger: true,
    })
    return goesOn ? attempt({ force: true }) : undefined
  })
  if (result) showRemarks(action, result)
  return result
}

/** One action of `room_manage`. Give the `impact` of one that the daemon does at once, so that it too is shown first. */
export async function manage(
  action: string,
  input: Input<'room_manage'>,
  impact?: string,
  done?: (result: Record<string, unknown>) => void,
): Promise<boolean> {
  async function run(): Promise<boolean> {
    const result = await perform(action, 'room_manage', input)
    if (result) done?.(result)
    return result !== undefined
  }
  return impact ? ask({ title: `${action}?`, body: <p>{impact}</p>, action, submit: run }) : run()
}
