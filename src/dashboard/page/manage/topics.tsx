import type { JSX } from 'preact'
import { useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { manage, perform } from '../ui/impact.tsx'
import { Badge, Card, Loaded } from '../ui/parts.tsx'
import { count } from '../ui/words.ts'
import { useSetup } from './setup.ts'

const addTopic = (room_id: string): Promise<boolean> =>
  ask({
    title: 'Add a topic',
    action: 'Add',
    body: (
      <Field
        label="Path"
        hint="Your memory under this path is shared with the room, history included. End it in /** to share the paths beneath it too. Each other member chooses whether theirs is."
      >
        <input name="entity_path" required placeholder="shop/payments" />
      </Field>
    ),
    submit: ({ text }) =>
      manage('Share the topic', { room_id, action: 'add_topic', entity_path: text('entity_path') ?? '' }),
  })

const acceptTopic = (room_id: string, entity_path: string): Promise<boolean> =>
  ask({
    title: 'Share my writes?',
    action: 'Share my writes',
    body: (
      <>
        <p>
          From now on, every member can read what you and your agents write under <code>{entity_path}</code>.
        </p>
        <label>
          <input type="checkbox" name="history" /> Also share what I wrote there before
        </label>
      </>
    ),
    submit: ({ text }) =>
      perform('Your writes are shared', 'room_manage', {
        room_id,
        action: 'accept_topic',
        entity_path,
        share_history: text('history') !== undefined,
      }),
  })

export function Topics(): JSX.Element {
  const { room_id, open, writable } = useRoom()
  const { signs, governs } = useSetup()
  const query = useQuery('topic_list', { room_id })
  const action = governs && (
    <Button icon="plus" onClick={() => addTopic(room_id)}>
      Add a topic
    </Button>
  )
  return (
    <Card title="Topics" action={action}>
      <Loaded query={query}>
        {({ topics }) => (
          <ul>
            {topics.map(({ entity_path, primary, memories, sharing }) => {
              const held = count(memories, 'memory', 'memories')
              const remove = (): unknown =>
                manage(
                  'Remove the topic',
                  { room_id, action: 'remove_topic', entity_path },
                  `${open ? `New writes under ${entity_path} stay private, for every member, and another` : 'Another'} room can then have this topic. Each member keeps a private copy of what the room holds there (${held}).`,
                )
              return (
                <li key={entity_path} class="row">
                  <div class="grow">
                    <code>{entity_path}</code> {primary && <Badge status="primary" />}
                    <p class="meta">
                      <span>{held}</span>
                      <span>
                        {!open
                          ? 'still reserved for this room'
                          : !writable
                            ? 'you can only read it'
                            : sharing
                              ? 'your writes are shared'
                              : 'your writes stay private'}
                      </span>
                    </p>
                  </div>
                  {writable && !sharing && (
                    <Button onClick={() => acceptTopic(room_id, entity_path)}>Share my writes</Button>
                  )}
                  {signs && (
                    <Button kind="danger" label={`Remove ${entity_path}`} onClick={remove}>
                      Remove
                    </Button>
                  )}
                </li>
              )
            })}
            {topics.length === 0 && <li class="row muted">The room has no topic, so no memory is shared with it.</li>}
          </ul>
        )}
      </Loaded>
    </Card>
  )
}
