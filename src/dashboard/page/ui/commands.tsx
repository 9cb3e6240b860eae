import type { JSX } from 'preact'
import { Copyable } from './controls.tsx'
import type { Children } from './parts.tsx'

/** What only a terminal may do, after the words that lead up to it. */
export const Command = ({ text, children }: { text: string } & Children): JSX.Element => (
  <div class="command">
    <p>{children}</p>
    <Copyable label="The command" text={text} />
  </div>
)
