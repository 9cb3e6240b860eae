import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { useEvery, useQuery, useSettled } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Marked } from '../search/marked.tsx'
import { Button, chooseFiles, SearchBox } from '../ui/controls.tsx'
import { Icon } from '../ui/icon.tsx'
import { usePager } from '../ui/pager.tsx'
import { Badge, Card, Empty, Loaded, Name, Notice, Time } from '../ui/parts.tsx'
import { count, sizeOf } from '../ui/words.ts'
import { addDocument, DocumentReader, removeDocument } from './document-reader.tsx'

/** Extraction and fetching happen on this machine, and make no entry to hear of. */
const CHECK_EVERY = 1500

const Passage = ({ text, words }: { text: string; words: string }): JSX.Element => (
  <p class="verbatim">
    <Marked text={text} matches={words.match(/[\p{L}\p{N}]{2,}/gu) ?? []} />
  </p>
)

function Hits({ words }: { words: string }): JSX.Element {
  const { room_id, href } = useRoom()
  const pager = usePager(words)
  const query = useQuery('document_search', { room_id, query: words, limit: 10, cursor: pager.cursor })
  useEvery(query.data?.not_searched.some(({ status }) => status === 'pending') === true && CHECK_EVERY, query.refresh)
  return (
    <Loaded query={query}>
      {({ hits, not_searched, notes = [], ...page }) => (
        <>
          {not_searched.length > 0 && (
            <Notice tone="warn">
              Not searched: {not_searched.map(({ name, status }) => `${name} (${status})`).join(', ')}
            </Notice>
          )}
          {hits.length + notes.length === 0 && (
            <Empty icon="search" title="Nothing matches">
              <p>Try fewer words, or words that the document itself would use.</p>
            </Empty>
          )}
          {hits.length > 0 && (
            <Card title="In documents">
              <ol>
                {hits.map(hit => (
                  <li key={hit.document_id + hit.read_cursor} class="row">
                    <div class="grow">
                      <a href={href('documents', hit.document_id, hit.read_cursor)}>{hit.citation}</a>
                      <Passage text={hit.text} words={words} />
                    </div>
                  </li>
                ))}
              </ol>
              {pager.controls(page)}
            </Card>
          )}
          {notes.length > 0 && (
            <Card title="In notes">
              <ol>
                {notes.map(({ name, line, text }) => (
                  <li key={name} class="row">
                    <div class="grow">
                      <a href={href('notes', name, String(line))}>{`${name}, line ${line}`}</a>
                      <Passage text={text} words={words} />
                    </div>
                  </li>
                ))}
              </ol>
            </Card>
          )}
        </>
      )}
    </Loaded>
  )
}

function DocumentSet({ sending }: { sending: readonly File[] }): JSX.Element {
  const { room_id, writable, href } = useRoom()
  const pager = usePager()
  const query = useQuery('document_list', { room_id, cursor: pager.cursor })
  useEvery(
    (sending.length > 0 || query.data?.documents.some(({ status }) => status === 'pending') === true) && CHECK_EVERY,
    query.refresh,
  )
  const hint = 'PDF, Office, HTML, a notebook or text, up to 25 MiB. Every agent in the room can search and cite them.'
  return (
    <Loaded query={query}>
      {({ documents, ...page }) =>
        documents.length === 0 ? (
          <Empty icon="upload" title={writable ? 'Drop files here' : 'No documents yet'}>
            <p>{hint}</p>
          </Empty>
        ) : (
          <>
            <Card>
              <ul>
                {documents.map(one => (
                  <li key={one.document_id} class="row">
                    <span class="emblem small">
                      <Icon name="document" />
                    </span>
                    <div class="grow">
                      <a href={href('documents', one.document_id)}>{one.name}</a>
                      {one.reason && <p class="muted">{one.reason}</p>}
                      <p class="meta">
                        {one.author && <Name of={one.author} />}
                        <Time at={one.at} />
                        {one.version > 1 && <span>version {one.version}</span>}
                        {one.pages !== null && <span>{count(one.pages, 'page')}</span>}
                        <span>{sizeOf(one.size)}</span>
                      </p>
                    </div>
                    <Badge status={one.status} />
                    {!one.author && (
                      <Button
                        label={`Remove ${one.name}`}
                        onClick={() => removeDocument(room_id, one.document_id).then(query.refresh)}
                      >
                        Remove
                      </Button>
                    )}
                  </li>
                ))}
              </ul>
              {pager.controls(page)}
            </Card>
            {writable && <p class="none">Drop more files here. {hint}</p>}
          </>
        )
      }
    </Loaded>
  )
}

export function Documents({ within: [document_id, start] }: { within: string[] }): JSX.Element {
  const { room_id, writable } = useRoom()
  const [typed, setTyped] = useState('')
  const [sending, setSending] = useState<File[]>([])
  const [over, setOver] = useState(false)
  const words = useSettled(typed.trim())
  if (document_id) return <DocumentReader key={document_id + start} document_id={document_id} start={start} />

  async function add(files: File[]): Promise<void> {
    setSending(before => [...before, ...files])
    for (const file of files) {
      await addDocument(file, { room_id })
      setSending(before => before.filter(other => other !== file))
    }
  }

  return (
    <section
      class="page narrow drop"
      aria-label="Documents"
      data-over={over}
      onDragOver={event => {
        event.preventDefault()
        setOver(writable)
      }}
      onDragLeave={() => setOver(false)}
      onDrop={event => {
        event.preventDefault()
        setOver(false)
        add([...(event.dataTransfer?.files ?? [])])
      }}
    >
      <div class="actions">
        <SearchBox label="Search documents and notes" value={typed} onInput={setTyped} />
        {writable && (
          <Button kind="primary" icon="upload" onClick={() => chooseFiles(add)}>
            Add files
          </Button>
        )}
      </div>
      {sending.length > 0 && <Notice tone="plain">Adding {sending.map(({ name }) => name).join(', ')}…</Notice>}
      {words ? <Hits words={words} /> : <DocumentSet key={sending.length} sending={sending} />}
    </section>
  )
}
