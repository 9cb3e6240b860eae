import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { enter } from '../data/enter.ts'
import { pulse } from '../data/pulse.ts'
import { type Info, type OpenRoom, useRoom } from '../data/room.ts'
import { hrefOf } from '../data/route.ts'
import { useStore } from '../data/store.ts'
import { Button } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { Icon } from '../ui/icon.tsx'
import { confirming, perform } from '../ui/impact.tsx'
import { Badge, Card, Name, Time } from '../ui/parts.tsx'
import { showRemarks } from '../ui/remarks.tsx'
import { namesOf, shortId } from '../ui/words.ts'

type Offer = NonNullable<Info['successors']>[number]

export const useReplacement = (room_id: string): string | undefined =>
  useStore(pulse).rooms.find(room => room.room_id === room_id)?.replaced_by

export function foundSuccessor({ room_id, info }: OpenRoom): Promise<boolean> {
  const others = info.members.filter(({ member_id, bot }) => !bot && member_id !== info.you.member_id)
  return ask({
    title: 'Found a successor',
    action: 'See what is carried',
    body: (
      <>
        <p>It gets what this machine holds now, so sync first. Each member is told, and chooses whether to follow.</p>
        {others.length > 0 && (
          <fieldset class="choices">
            <legend>Leave out</legend>
            {others.map(member => (
              <label key={member.member_id}>
                <input type="checkbox" name="without" value={member.member_id} /> <Name of={member} />{' '}
                <small>{member.role}</small>
              </label>
            ))}
          </fieldset>
        )}
      </>
    ),
    async submit({ all }) {
      const founded = await confirming('Found the successor', confirmed =>
        call('room_succeed', { room_id, without: all('without'), ...confirmed }),
      )
      if (!founded) return false
      enter(founded.room_id)
      const warnings = [
        founded.status === 'copying' && 'The copy goes on. The members are told when it is whole.',
        ...founded.warnings,
        founded.room_file &&
          'Run "roomd init" in a clone and commit the change, so that .roomd.json names the successor.',
      ]
      showRemarks('You own the successor', { ...founded, warnings })
      return true
    },
  })
}

const follow = (successor: string, { founder, left_out }: Offer): Promise<boolean> =>
  ask({
    title: 'Follow the successor?',
    action: 'Follow it',
    body: (
      <>
        <p>
          <Name of={founder} /> owns it. People choose their own names, so check that their id starts with{' '}
          <code>{shortId(founder.member_id)}</code>. Left out: {namesOf(left_out) || 'nobody'}.
        </p>
        <p>Your agents, your tied clones and the topics that you share move there. You can still read this room.</p>
      </>
    ),
    async submit() {
      const joined = await perform('Follow it', 'room_join', { room: successor })
      if (joined) enter(successor)
      return joined !== undefined
    },
  })

export function Successors(): JSX.Element | null {
  const { room_id, info } = useRoom()
  const replacement = useReplacement(room_id)
  if (!info.successors) return null
  return (
    <Card title="Successors">
      <ul>
        {info.successors.map(offer => {
          const { successor, founder, founded_at, left_out } = offer
          return (
            <li key={founder.member_id + founded_at} class="row">
              <div class="grow">
                Founded by <Name of={founder} /> {!successor && <Badge status="you are left out" tone="warn" />}
                <p class="meta">
                  <Time at={founded_at} />
                  <span>left out: {namesOf(left_out) || 'nobody'}</span>
                </p>
              </div>
              {successor && successor === replacement && <Badge status="followed" tone="good" />}
              {successor && successor !== replacement && (
                <Button kind="primary" onClick={() => follow(successor, offer)}>
                  Follow it
                </Button>
              )}
            </li>
          )
        })}
      </ul>
    </Card>
  )
}

/** Above every view of a room whose people may have moved on, since nobody there would see what is written here. */
export function Succeeded({ room: { room_id, info, href } }: { room: OpenRoom }): JSX.Element | null {
  const replacement = useReplacement(room_id)
  if (!replacement && !info.successors) return null
  return (
    <p class="succeeded" role="status">
      <Icon name="successor" />
      {replacement ? (
        <span>
          You have moved to this room's successor. What is written here stays here.{' '}
          <a href={hrefOf('room', replacement)}>Open the successor</a>
        </span>
      ) : (
        <span>
          This room has a successor, and members may have moved there. <a href={href('manage')}>See who founded it</a>
        </span>
      )}
    </p>
  )
}
