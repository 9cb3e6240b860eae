import type { JSX } from 'preact'
import { download, upload } from '../data/api.ts'
import { useEvery, useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { go } from '../data/route.ts'
import { Sought } from '../search/marked.tsx'
import { Button, chooseFiles } from '../ui/controls.tsx'
import { Icon } from '../ui/icon.tsx'
import { manage } from '../ui/impact.tsx'
import { usePager } from '../ui/pager.tsx'
import { Badge, Card, Loaded, Name, Notice, Time } from '../ui/parts.tsx'
import { toast } from '../ui/toasts.tsx'

/** Gives the new document's id. If there is none, the person has been told why. */
export async function addDocument(
  file: File,
  input: { room_id: string; replaces?: string },
): Promise<string | undefined> {
  const tell = (text: string): undefined => void toast({ title: `${file.name} was not added`, text, failed: true })
  try {
    const { document_id, name, version, status, reason, duplicate } = await upload('document_add', file, input)
    if (status === 'failed') return tell(reason ?? '')
    if (!duplicate) return document_id
    const known =
      document_id === input.replaces
        ? 'It is the same as this version.'
        : `The room has it already, as ${name}, version ${version}.`
    return tell(
      status === 'superseded' ? `${known} To go back to that, open the current one and choose New version.` : known,
    )
  } catch (error) {
    return tell((error as Error).message)
  }
}

export const removeDocument = (room_id: string, document_id: string): Promise<boolean> =>
  manage('Remove the document', { room_id, action: 'remove_document', document_id })

export function DocumentReader({ document_id, start }: { document_id: string; start?: string }): JSX.Element {
  const { room_id, info, administers, open, writable, href } = useRoom()
  const pager = usePager()
  const query = useQuery('document_read', { room_id, document_id, cursor: pager.cursor ?? start })
  useEvery((query.data?.status === 'pending' || query.data?.path === null) && 1500, query.refresh)
  const replace = async ([file]: File[]): Promise<void> => {
    const added = file && (await addDocument(file, { room_id, replaces: document_id }))
    if (added) go(href('documents', added))
  }
  const remove = async (): Promise<void> => {
    if (await removeDocument(room_id, document_id)) go(href('documents'))
  }
  return (
    <div class="page narrow">
      <a class="back" href={href('documents')}>
        <Icon name="back" /> All documents
      </a>
      <Loaded query={query}>
        {({ name, status, author, superseded_by, ...read }) => (
          <>
            <header class="heading">
              <div class="grow">
                <h2>
                  <bdi>{name}</bdi> <Badge status={status} />
                </h2>
                <p class="meta">
                  {author && <Name of={author} />}
                  <Time at={read.at} />
                  <span>version {read.version}</span>
                  {start && <a href={href('documents', document_id)}>Read from the start</a>}
                  {superseded_by && <a href={href('documents', superseded_by)}>Read the newer version</a>}
                </p>
              </div>
              <div class="actions">
                {read.path && (
                  <Button
                    icon="download"
                    label="Save the original"
                    onClick={() => download('document_read', { room_id, document_id }, name)}
                  />
                )}
                {writable && status === 'ready' && (
                  <Button onClick={() => chooseFiles(replace, false)}>New version</Button>
                )}
                {(status === 'failed' ||
                  (open && status !== 'removed' && (administers || author?.member_id === info.you.member_id))) && (
                  <Button kind="danger" onClick={remove}>
                    Remove
                  </Button>
                )}
              </div>
            </header>
            {read.path_reason && <Notice tone="warn">The original cannot be saved yet. {read.path_reason}</Notice>}
            {read.available ? (
              <Card title={read.citation}>
                <div class="row">
                  <Sought text={read.text ?? ''}>
                    <p class="verbatim">{read.text}</p>
                  </Sought>
                </div>
                {pager.controls(read)}
              </Card>
            ) : (
              <Notice tone="warn">{read.reason}</Notice>
            )}
          </>
        )}
      </Loaded>
    </div>
  )
}
