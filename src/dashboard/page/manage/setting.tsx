import type { ComponentChildren, JSX } from 'preact'
import type { Children } from '../ui/parts.tsx'

interface SettingProps extends Children {
  name: string
  actions?: ComponentChildren
  below?: ComponentChildren
}

/** A row that says how one thing stands, with the buttons that change it. */
export const Setting = ({ name, actions, below, children }: SettingProps): JSX.Element => (
  <li class="row setting">
    <div class="grow">
      <span class="name">{name}</span>
      <p class="muted">{children}</p>
    </div>
    {actions && <div class="actions">{actions}</div>}
    {below}
  </li>
)
