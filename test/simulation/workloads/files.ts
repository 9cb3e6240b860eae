import fs from 'node:fs'
import path from 'node:path'
import { extract } from '../../../src/features/documents/extract/extract.ts'
import { intakeOf } from '../../../src/features/documents/intake.ts'
import { defineFeature } from '../../../src/host/feature.ts'
import { markOfLast } from '../forging.ts'
import { samePerson, wasTold } from '../record.ts'

/** Reads documents in the daemon's own process, since virtual time would run on while a child worked. */
export const extractingInPlace = defineFeature({
  start(host) {
    intakeOf(host).extract = async (name, bytes) => ({ extraction: await extract({ name, bytes }) })
  },
})

async function share(run, device, tool) {
  const text = run.unique('filed')
  const file = path.join(run.folder, text, run.random.pick(['terms.md', 'plan.txt']))
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, text)
  const { document_id, attachment_id, status } = await run.inRoom(device, tool, { path: file })
  if (!attachment_id && status !== 'ready') return
  const read = attachment_id ? ['read_attachment', { attachment_id }] : ['document_read', { document_id }]
  const mark = await markOfLast(run, device, attachment_id ? /^attachment$/ : /^document$/)
  run.record.files.push({ device, text, document_id, read, mark })
}

async function remove(run, device) {
  const documents = run.record.files.filter(({ document_id }) => document_id)
  if (documents.length === 0) return
  const file = run.random.pick(documents)
  const remover = run.random.pick([device, file.device, run.owner])
  // One that crashes may have landed all the same.
  file.mayBeRemoved = true
  const action = { action: run.random.pick(['remove_document', 'purge']), document_id: file.document_id, confirm: true }
  const { status, purged, waiting } = await run.inRoom(remover, 'room_manage', action)
  if (status === 'removed' || purged || waiting)
    file.removal = { by: remover, mark: await markOfLast(run, remover, /^(purge|document\.remove)$/) }
}

export function workOnFiles(run, device) {
  const choice = run.random.pick(['document_add', 'document_add', 'attach', 'remove'])
  return choice === 'remove' ? remove(run, device) : share(run, device, choice)
}

/** Whether the text lies in any file of the device's home. */
export const keepsFileWith = ({ home }, text) =>
  fs.existsSync(home) &&
  fs
    .readdirSync(home, { recursive: true, withFileTypes: true })
    .some(entry => entry.isFile() && fs.readFileSync(path.join(entry.parentPath, entry.name)).includes(text))

/** Only the second admin is ever dismissed. */
const usedEndedPowers = ({ admins, record }, { by, mark }, author) =>
  record.dismissals.some(({ had }) => !had.includes(mark)) && samePerson(admins[1])(by) && !samePerson(author)(by)

/** Its entry stands, but its author was put out before any member who stayed had fetched the bytes. */
const leftWithAuthor = (run, author, text) =>
  (!run.roomOf(author) || wasTold(author, 'returned')) &&
  !run.world.devices.some(device => run.roomOf(device) && keepsFileWith(device, text))

/** A sentence for each shared file that the witness cannot read, and for each removed one that it still has. */
export async function* checkFiles(run) {
  const { record, witness } = run
  for (const { device, text, read, mark, mayBeRemoved, removal } of record.files) {
    if (removal && keepsFileWith(witness, text)) {
      if (run.succession && !keepsFileWith({ home: path.join(witness.home, 'files', run.room_id) }, text))
        run.excuse('purged text carried into a successor')
      else if (record.mayLose(removal.by, removal.mark) || usedEndedPowers(run, removal, device))
        run.excuse('purge by a cut member')
      else if (record.hasRepeated(/^(document|attachment)/)) run.excuse('purged text repeated')
      else yield `${text} was removed and is still on disk`
    }
    if (mayBeRemoved) continue
    const result = await run.inRoom(witness, ...read)
    if (result.text?.includes(text)) run.count('file read')
    else if (record.mayLose(device, mark)) run.excuse('file or task of a cut member')
    else if (leftWithAuthor(run, device, text)) run.excuse('file that left with its author')
    else yield `${text} by ${device.name} cannot be read: ${result.code ?? result.reason}`
  }
}
