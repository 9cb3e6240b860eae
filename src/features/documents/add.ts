import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either } from '../../base/wording.ts'
import { keyOf } from '../../blobs/blob.ts'
import { blobsOf } from '../../blobs/index.ts'
import { MAX_FILE_BYTES } from '../../blobs/sizes.ts'
import { readSourceFile, sourcePath } from '../../blobs/source-file.ts'
import type { Call } from '../../host/call.ts'
import { line, pendingFields, roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { oneLine, paragraphs, plural } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { documentSetOf, findDocument, isJob } from './document-set.ts'
import { documentIdOf, NONCE_BYTES } from './entries.ts'
import { intakeOf, type Job } from './intake.ts'
import { MAX_HEADING } from './limits.ts'
import { documentId, documentOutput, showDocument } from './shown.ts'
import { type Document, predecessors } from './versions.ts'

/** An agent has other things to do, and its inbox tells it of a failure. */
const AGENT_WAITS_SECONDS = 20

type Addition = Pick<Job, 'name' | 'title' | 'replaces' | 'original'>

/** Gives what the room has already if this file is no news to it, and otherwise a new job. */
async function enqueue(
  call: Call,
  room: Room,
  addition: Addition,
): Promise<{ item: Document | Job; duplicate: boolean }> {
  const { host, caller } = call
  const { name, original } = addition
  const set = documentSetOf(call, room)
  const replaced = addition.replaces === undefined ? undefined : findDocument([set], addition.replaces).item
  const replaces = replaced?.id
  const isSame = (item: Document | Job): boolean => keyOf(item.original) === keyOf(original)
  // The same bytes under another document would leave the one that is named current.
  const settles = (item: Document | Job): boolean =>
    !replaced ||
    item.id === replaces ||
    (isJob(item) ? item.replaces === replaces : !isJob(replaced) && replaced.superseded_by === item.id)
  const pending = set.jobs.filter(({ failure }) => !failure)
  const copies = set.documents.filter(isSame)
  const known =
    copies.find(copy => copy.status === 'ready' && settles(copy)) ??
    pending.find(job => isSame(job) && settles(job)) ??
    // Naming what it replaces is the way back to an earlier version.
    copies.findLast(({ status }) => status === 'superseded' && replaces === undefined)
  if (known) return { item: known, duplicate: true }

  const before = [
    ...predecessors(set.documents, name, replaces),
    ...pending.filter(job => job.name === name || job.id === replaces),
  ]
  const nonce = host.env.random(NONCE_BYTES)
  const intake = intakeOf(host)
  const [item] = await Promise.all([
    intake.add({
      ...addition,
      replaces,
      id: documentIdOf(host.identity.device.id, nonce),
      nonce,
      room: room.id,
      caller: { agent: caller.agent, via: caller.via, allowSecrets: caller.allowSecrets },
      at: host.env.clock.now(),
      version: Math.max(0, ...before.map(({ version }) => version)) + 1,
    }),
    intake.forget(set.jobs.filter(job => job.failure && (job.name === name || isSame(job)))),
  ])
  return { item, duplicate: false }
}

async function awaitJob(call: Call, job: Job): Promise<void> {
  const intake = intakeOf(call.host)
  const ended = (): boolean => {
    call.caller.progress?.({ message: `Reading ${oneLine(job.name, 60)}`, ...intake.progress.get(job) })
    return !intake.isPending(job)
  }
  intake.awaited.add(job)
  await call.wait(ended, [intake.changed], call.caller.via === 'mcp' ? AGENT_WAITS_SECONDS : undefined)
  intake.awaited.delete(job)
  if (!job.failure) return
  const { code, message } = job.failure
  if (code === 'credential_refused') await intake.forget([job])
  // A command must exit non-zero.
  if (code !== 'unsupported_file' || call.caller.via === 'cli') throw new RoomdError(code, message)
}

export const documentAdd = defineTool({
  name: 'document_add',
  description:
    'Share a PDF, Office or text file for all to search and cite. Do not read it first. A known name gets a new version.',
  effect: 'write',
  input: z.object({
    room_id: roomId,
    path: sourcePath,
    title: line(MAX_HEADING).optional(),
    replaces: documentId.optional().describe('The document_id that this supersedes.'),
  }),
  output: documentOutput.extend({ duplicate: z.boolean(), ...pendingFields }),
  cli: {
    commands: ['doc add'],
    summary: 'Share a PDF, Office, HTML, notebook or text file',
    args: ['path'],
    examples: ['doc add contract.pdf', 'doc add contract-signed.pdf --replaces contract.pdf'],
  },
  async run(call, { room_id, path, title, replaces }) {
    const room = call.writableRoom(room_id)
    const sharing = { what: 'document', maxBytes: MAX_FILE_BYTES, remedy: 'Split or compress it, and add the result.' }
    const { name, bytes } = await readSourceFile(call, path, sharing)
    if (title) await call.screen({ what: 'title', text: title })
    const blobs = blobsOf(call.host).of(room)
    const { item, duplicate } = await blobs.add(bytes, original =>
      enqueue(call, room, { name, title, replaces, original }),
    )
    if (isJob(item)) await awaitJob(call, item)
    else await blobs.obtain(call, [item.text], 2)

    const set = documentSetOf(call, call.room(room.id))
    const shown = showDocument(set, findDocument([set], item.id).item)
    if (!duplicate && shown.status === 'ready') call.wrote.add(room)
    const waiting = {
      waiting_for: 'its text',
      next: call.say(
        either(
          'That goes on in the background; document_list shows when it is ready.',
          'That goes on in the background.',
        ),
      ),
    }
    return { ...shown, duplicate, ...(shown.status === 'pending' && waiting) }
  },
  show: ({ document_id, name, version, status, reason, pages, duplicate }) =>
    paragraphs(
      `${duplicate ? 'The room has this file already, as' : 'Added'} ${oneLine(name)} v${version}${pages ? `, ${plural(pages, 'page')}` : ''} (${document_id}).`,
      status === 'superseded' && 'That version is superseded. To go back to it, add it with --replaces.',
      reason,
    ),
})
