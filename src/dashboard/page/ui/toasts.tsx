import type { JSX } from 'preact'
import { Store, useStore } from '../data/store.ts'
import { Icon } from './icon.tsx'
import { Prose } from './prose.tsx'

const SHOWN_MS = 8000
const MOST_SHOWN = 3

interface Toast {
  title: string
  text?: string
  href?: string
  /** It stays until it is dismissed. */
  failed?: boolean
}

const toasts = new Store<Toast[]>([])
const remove = (toast: Toast): void => toasts.set(toasts.value.filter(other => other !== toast))

export function toast(one: Toast): void {
  toasts.set([...toasts.value.filter(({ href }) => !href || href !== one.href), one].slice(-MOST_SHOWN))
  if (!one.failed) setTimeout(remove, SHOWN_MS, one)
}

/** Gives whether there were any. */
export function dismissToasts(): boolean {
  const any = toasts.value.length > 0
  toasts.set([])
  return any
}

export const report = (error: unknown): void =>
  toast({ title: 'That did not work', text: (error as Error).message, failed: true })

export const Toasts = (): JSX.Element => (
  <div class="toasts" role="log" aria-label="Notifications">
    {useStore(toasts).map(one => (
      <div key={one} class={one.failed ? 'toast bad' : 'toast'}>
        <Icon name={one.failed ? 'alert' : one.href ? 'bell' : 'check'} />
        <div>
          {one.href ? (
            <a href={one.href} onClick={() => remove(one)}>
              {one.title}
            </a>
          ) : (
            <strong>{one.title}</strong>
          )}
          {one.text && <p class={one.href && 'clamp'}>{one.failed ? <Prose text={one.text} /> : one.text}</p>}
        </div>
        <button type="button" class="quiet" aria-label="Dismiss" onClick={() => remove(one)}>
          <Icon name="close" />
        </button>
      </div>
    ))}
  </div>
)
