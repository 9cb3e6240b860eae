import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { call, download } from '../data/api.ts'
import { useRoom } from '../data/room.ts'
import { Button } from '../ui/controls.tsx'

function Attachment({ attachment_id }: { attachment_id: string }): JSX.Element {
  const { room_id } = useRoom()
  const [name, setName] = useState('Attachment')
  useEffect(() => {
    // Saving it gives the reason why it has no name.
    call('dashboard_attachment', { room_id, attachment_id }).then(
      found => setName(found.name ?? 'Attachment'),
      () => {},
    )
  }, [room_id, attachment_id])
  return (
    <Button
      icon="attach"
      label={`Save ${name}`}
      onClick={() => download('read_attachment', { room_id, attachment_id }, name)}
    >
      <bdi>{name}</bdi>
    </Button>
  )
}

export const Attachments = ({ ids }: { ids: readonly string[] }): JSX.Element | null =>
  ids.length === 0 ? null : (
    <div class="actions attachments">
      {ids.map(id => (
        <Attachment key={id} attachment_id={id} />
      ))}
    </div>
  )
