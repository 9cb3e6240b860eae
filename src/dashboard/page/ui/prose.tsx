import type { JSX } from 'preact'

const QUOTED_COMMAND = /"((?:roomd|git) [^"]+)"/

/** The daemon's sentences, with the commands that they quote set as code. */
export const Prose = ({ text }: { text: string }): JSX.Element => (
  <>{text.split(QUOTED_COMMAND).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
)
