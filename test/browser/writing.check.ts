import { afterAll, beforeAll, expect, test } from 'vitest'
import { file as fileOnDisk } from '../support/files.ts'
import { eventually } from '../support/processes.ts'
import { expectAccessible, launch, pair, screenshots } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

const SECRET = `-----BEGIN ${'OPENSSH PRIVATE'} KEY-----\n${'b3BlbnNzaC1rZXktdjEA'.repeat(12)}\n-----END ${'OPENSSH PRIVATE'} KEY-----`

test('a note keeps its undo, saves again after a secret or a lock, and can be deleted', async () => {
  const { a, b, room_id } = await pair(browser)
  const note = { room_id, name: 'plan' }
  const reads = text => eventually(async () => expect((await b.call('note_read', note)).text).toBe(text))
  const { page } = a
  const editor = page.getByLabel('The note plan')
  async function append(text) {
    await editor.press('Control+End')
    await page.keyboard.insertText(text)
  }
  await a.call('note_edit', { ...note, append: 'Plan.' })
  for (const one of [b, a]) {
    await one.open('Notes')
    await one.page.locator('.pick').click()
    await one.page.getByLabel('The note plan').click()
  }
  await append(' Oops.')
  await reads('Plan. Oops.')
  await a.press('Read')
  await a.press('Edit')
  await editor.press('Control+z')
  await reads('Plan.')

  await append(` Kept.\n${SECRET}`)
  await a.sees('Your latest changes were not saved')
  await screenshots(page, 'note-refused')
  for (const key of ['Control+Home', 'End', 'Control+Shift+End', 'Delete']) await editor.press(key)
  await a.press('Save again')
  await reads('Plan. Kept.')
  await page.getByText('Saved', { exact: true }).waitFor()

  // The page has yet to hear of the lock, as when it is taken in the middle of a word.
  await page.route('**/room_info', route => route.abort())
  const { lock_id } = await b.call('lock_acquire', { room_id, resource: 'note:plan', wait_seconds: 10 })
  await append(' Locked.')
  await a.sees('Your latest changes were not saved')
  await page.unroute('**/room_info')
  await b.call('lock_release', { room_id, lock_id })
  await reads('Plan. Kept. Locked.')
  await page.getByText('Saved', { exact: true }).waitFor()
  await append(' Free.')
  await reads('Plan. Kept. Locked. Free.')
  await b.page.locator('.cm-ySelectionInfo').waitFor()
  await expectAccessible(b.page)

  await a.press('Delete this note')
  await a.press('Delete the note', a.dialog())
  await a.sees('No notes yet.')
  await b.sees('This note has been deleted')
})

test('a new version supersedes or says why not, a failed file can be removed, and a missing original is explained', async () => {
  const { a, b, room_id } = await pair(browser)
  const file = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) })
  async function pick(button, ...files) {
    const [chooser] = await Promise.all([b.page.waitForEvent('filechooser'), b.press(button)])
    await chooser.setFiles(files)
  }
  const [old, signed] = [file('terms.md', 'Thirty days.'), file('signed.md', 'Sixty days.')]
  await b.open('Documents')
  await pick('Add files', old, signed, file('broken.pdf', '%PDF-1.4 nothing'))
  await b.sees('broken.pdf was not added')
  await screenshots(b.page, 'documents')
  await b.press('Dismiss')
  await b.press('Remove broken.pdf')
  await b.page.getByRole('link', { name: 'broken.pdf' }).waitFor({ state: 'detached' })
  await b.page.getByRole('link', { name: 'terms.md' }).click()
  await pick('New version', old)
  await b.sees('It is the same as this version.')
  await b.press('Dismiss')
  await pick('New version', signed)
  await b.sees('Sixty days.')
  const statuses = async () =>
    (await a.call('document_list', { room_id })).documents.map(({ name, status }) => `${name} ${status}`)
  await eventually(async () =>
    expect((await statuses()).sort()).toEqual(['signed.md ready', 'signed.md superseded', 'terms.md superseded']),
  )

  // Only the owner fetches originals unasked.
  await a.call('document_add', { room_id, path: fileOnDisk('rates.md', 'Five per cent.') })
  await eventually(async () =>
    expect((await b.call('document_search', { room_id, query: 'cent' })).hits).toHaveLength(1),
  )
  await a.daemon.stop()
  await b.open('Documents')
  await b.page.getByRole('link', { name: 'rates.md' }).first().click()
  await b.sees('The original cannot be saved yet. No member that has it is online')
})
