import type { JSX } from 'preact'
import { Copyable } from './controls.tsx'
import type { Children } from './parts.tsx'

const QUOTED_COMMAND = /"((?:roomd|git) [^"]+)"/

/** The daemon's sentences, with the commands that they quote set as code. */
export const Prose = ({ text }: { text: string }): JSX.Element => (
  <>{text.split(QUOTED_COMMAND).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
)

/** What only a terminal may do, after the words that lead up to it. */
export const Command = ({ text, children }: { text: string } & Children): JSX.Element => (
  <div class="command">
    <p>{children}</p>
    <Copyable label="The command" text={text} />
  </div>
)

export const shortId = (id: string): string => id.slice(0, 12)
