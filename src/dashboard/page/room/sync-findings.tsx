import type { JSX } from 'preact'
import type { Result } from '../data/api.ts'
import { Icon } from '../ui/icon.tsx'
import { Prose } from '../ui/prose.tsx'

/** What `roomd doctor` would say. */
export const SyncFindings = ({ findings }: Pick<Result<'dashboard_health'>, 'findings'>): JSX.Element => (
  <ul>
    {findings.map(({ level, cause, fix }) => (
      <li key={cause} class={`row check ${level === 'problem' ? 'bad' : 'warn'}`}>
        <Icon name="alert" />
        <div class="grow">
          <p>
            <strong>{level === 'problem' ? 'Problem' : 'Warning'}:</strong> <Prose text={cause} />
          </p>
          <p class="muted">
            <Prose text={fix} />
          </p>
        </div>
      </li>
    ))}
    {findings.length === 0 && (
      <li class="row check good">
        <Icon name="check" /> No problem was found.
      </li>
    )}
  </ul>
)
