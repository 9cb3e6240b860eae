import fs from 'node:fs'
import path from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { eventually, scratch } from '../support/processes.ts'
import { expectAccessible, launch, launchFirefox, pair, screenshots } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

const DRAWN = { direct: 'direct', relay: 'by relay', mailbox: 'by the mailbox' }

/** One person does each thing in her page, and the other finds it in his. */
async function mainFlows(browser, via) {
  const { a, b } = await pair(browser, { via, names: ['Alice', 'Bob'] })
  const fill = (name, text) => a.dialog().getByRole('textbox', { name }).fill(text)
  const save = async button => {
    await a.press(button, a.dialog())
    await a.dialog().waitFor({ state: 'detached' })
  }

  await a.open('Discussion')
  await a.page.getByLabel('Message', { exact: true }).fill('Is **three** enough?')
  await a.page.keyboard.press('Enter')
  await a.page.locator('.message strong', { hasText: 'three' }).waitFor()
  await a.open('Memory')
  await a.press('Add a memory')
  await fill('Key', 'retries')
  await fill('Value', 'three, with jitter')
  await save('Save')
  await a.open('Tasks')
  await a.press('New task')
  await fill('Title', 'Port the lexer')
  await save('Add the task')
  await a.open('Notes')
  await a.press('New note')
  await fill('Name', 'plan')
  await a.page.keyboard.press('Enter')
  await a.page.getByLabel('The note plan').click()
  await a.page.keyboard.type('Ship it')
  await eventually(async () => expect((await a.call('note_read', { name: 'plan' })).text).toBe('Ship it'))

  for (const one of [a, b]) {
    await one.open('Sync')
    await one.press('Sync now')
    await one.sees(/Sent \d+ entr(y|ies) and received \d+\.$/)
    await one.page.locator(`.ways [data-way=${via}]`).getByText(DRAWN[via]).waitFor()
    await one.sees('Yours are delivered')
  }
  if (via === 'mailbox') await b.sees('Last exchange with the mailbox')
  await screenshots(b.page, `sync-${via}`)

  await b.open('Discussion')
  await b.page.locator('.message strong', { hasText: 'three' }).waitFor()
  await b.open('Tasks')
  await b.sees('Port the lexer')
  await b.open('Notes')
  await b.page.getByRole('main').getByRole('link', { name: 'plan' }).click()
  await b.page.getByLabel('The note plan').getByText('Ship it').waitFor()
  await b.page.keyboard.press('Control+k')
  await b.page.getByRole('combobox', { name: 'Search Checkout' }).fill('jitter')
  await b.page.getByRole('option', { name: 'retries' }).click()
  await b.page.locator('main mark', { hasText: 'jitter' }).first().waitFor()
}

test.each(Object.keys(DRAWN))('a message, a memory, a task and a note arrive, and are found: %s', via =>
  mainFlows(browser, via),
)

test('the same in Firefox', async () => {
  const firefox = await launchFirefox()
  onTestFinished(() => firefox.close())
  await mainFlows(firefox, 'direct')
})

/** A room in use, with something in every view. */
async function furnish({ a, b, room_id, carry }) {
  const inRoom = call => async (name, args) => {
    await carry()
    return call(name, { room_id, ...args })
  }
  const agents = [a.daemon.as('Claude'), b.daemon.as('Codex')]
  const ids = []
  for (const call of [a.call, ...agents]) ids.push((await call('room_join', { room: room_id })).participant_id)
  const [aliceId, claudeId] = ids
  const [alice, bob, claude, codex] = [a.call, b.call, ...agents].map(inRoom)
  const file = path.join(scratch(), 'refund-policy.md')
  fs.writeFileSync(file, '# Refunds\n\nA refund reaches the card within nine working days.\n')

  await alice('document_add', { path: file })
  await alice('note_edit', { name: 'plan', append: '# Plan\n\n- Retry declined cards\n- Ship on Monday\n' })
  for (const [task_id, title, depends_on] of [
    ['keys', 'Add idempotency keys to charges'],
    ['tax', 'Move tax rounding to the server'],
    ['retry', 'Retry declined cards', ['keys']],
  ])
    await alice('task_write', { action: 'create', task_id, title, depends_on })
  await codex('task_write', { action: 'claim', task_id: 'keys' })
  await claude('task_write', { action: 'claim', task_id: 'tax' })
  await claude('lock_acquire', { resource: 'file:src/tax/**' })
  await codex('memory_write', { entity_path: 'shop/checkout', key: 'retries', value: 'Three, with jitter.' })
  await bob('send_text', { text: 'Can we ship on **Monday**?', addressed_to: [aliceId] })
  await codex('send_collab_request', { target: aliceId, summary: 'Review the change to the charge API' })
  const { negotiation_id } = await codex('negotiate_create', { title: 'The shape of errors', participants: [claudeId] })
  await codex('negotiate_propose', { negotiation_id, action: 'propose', proposal: { format: 'problem+json' } })
  await codex('start_room_consultation', {
    topic: 'Should refunds be asynchronous?',
    idempotency_key: 'refunds',
    requested_participant_ids: [claudeId],
  })
  await carry()
}

test('axe finds nothing serious in any view, in light or dark', async () => {
  const team = await pair(browser, { names: ['Alice', 'Bob'] })
  await furnish(team)
  const { page } = team.a
  const loaded = () => page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' })
  const look = async name => {
    await loaded()
    await expectAccessible(page)
    await screenshots(page, `view-${name}`)
  }
  // So that no notification covers a picture.
  await page.reload()
  const links = page.getByRole('navigation').locator(`a[href*="${team.room_id}/"]`)
  await links.first().waitFor()
  const views = await links.evaluateAll(all => all.map(({ hash }) => hash.split('/').at(-1)))
  const defined = fs.readFileSync('src/dashboard/page/room/views.ts', 'utf8').matchAll(/\bname: '(\w+)'/g)
  expect(views.toSorted()).toEqual(Array.from(defined, ([, name]) => name).sort())

  for (const [index, view] of views.entries()) {
    await links.nth(index).click()
    await links.nth(index).and(page.locator('[aria-current]')).waitFor()
    await loaded()
    const item = page.getByRole('main').locator(`.master a[href*="/${view}/"]`).first()
    if (await item.isVisible()) await item.click()
    await look(view)
  }
  await team.a.open('Inbox')
  await look('inbox')
})
