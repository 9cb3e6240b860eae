import type { JSX } from 'preact'
import { useRoom } from '../data/room.ts'
import { Command } from '../ui/commands.tsx'
import { Icon } from '../ui/icon.tsx'
import { Card } from '../ui/parts.tsx'
import { useSetup } from './setup.ts'

/** Tying and untying change a clone's hooks and files, so the page only says how. */
export function Clones(): JSX.Element | null {
  const { open, owner } = useRoom()
  const { clones, repository, flag } = useSetup()
  const canTie = open && (repository !== undefined || owner)
  if (clones.length === 0 && !canTie) return null
  return (
    <Card title="Tied repositories">
      <ul>
        {clones.map(clone => (
          <li key={clone} class="row">
            <span class="emblem small">
              <Icon name="repository" />
            </span>
            <div class="grow">
              <code>{clone}</code>
              <p class="meta">
                <span>
                  Agents that start here are in the room. To end that, run <code>roomd untie</code> here.
                </span>
              </p>
            </div>
          </li>
        ))}
        {canTie && (
          <li class="row">
            <Command text={repository === undefined ? `roomd init ${flag}` : 'roomd join'}>
              {clones.length > 0
                ? 'To tie another clone, run this in it:'
                : 'No clone on this machine is tied. To have every agent that starts in one be in the room, run this in it:'}
            </Command>
          </li>
        )}
      </ul>
    </Card>
  )
}
