import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/processes.ts'
import { expectAccessible, launch, pair, screenshots } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

test('tasks are planned, followed, edited, reassigned, cancelled and drawn', async () => {
  const { a, b, room_id } = await pair(browser, { names: ['Alice', 'Bob'] })
  const { page } = a
  const [codex, claude] = [b.daemon.as('Codex'), a.daemon.as('Claude')]
  for (const agent of [codex, claude]) await agent('room_join', { room: room_id })
  const write = (who, action, task_id, more) => who('task_write', { room_id, action, task_id, ...more })
  const stored = async task_id => (await b.call('task_list', { room_id, task_id })).tasks[0]
  const region = (name, within = page) => within.getByRole('region', { name, exact: true })
  const card = (name, within = page.locator('.master')) => within.getByRole('link', { name: new RegExp(`^${name}`) })
  const focused = target => target.and(page.locator(':focus')).waitFor()
  const detail = page.locator('.detail')

  await a.open('Tasks')
  await a.sees('No tasks yet')
  for (const [id, title, depends_on, more] of [
    ['grammar', 'Write the grammar', []],
    ['lexer', 'Port the lexer', ['grammar'], { files: ['src/lexer/**'], description: 'Keep `__init__.py` as it is.' }],
    ['constructor', 'Build the syntax tree from the tokens, with positions for error messages', ['grammar']],
    ['parser', 'Port the parser', ['grammar', 'lexer', 'constructor'], { priority: 5 }],
    ['notes', 'Draft the release notes', []],
    ['ship', 'Ship 2.0', ['parser', 'notes']],
  ])
    await write(a.call, 'create', id, { title, depends_on, ...more })
  await eventually(() => stored('ship'))
  await write(codex, 'claim', 'grammar')
  await write(codex, 'complete', 'grammar', { note: 'LL(1), no conflicts', details: { pr: 412 } })
  await write(codex, 'claim', 'lexer')
  await write(codex, 'update', 'lexer', { note: 'Strings are done' })
  await card('Port the lexer Codex \\(Bob’s\\)', region('Claimed')).waitFor()

  await a.press('New task')
  await a.dialog().getByLabel('Title').fill('Fuzz the lexer')
  await a.dialog().getByRole('checkbox', { name: 'Port the lexer' }).check()
  await a.dialog().getByLabel('Assign to').selectOption({ label: 'Claude (yours)' })
  await screenshots(page, 'task-new')
  await expectAccessible(page)
  await a.press('Add the task')
  await detail.getByText('It is kept for Claude').waitFor()
  await b.open('Tasks')
  await card('Fuzz the lexer for Claude \\(Alice’s\\)', region('Blocked', b.page)).waitFor()
  await screenshots(b.page, 'task-board')

  // An edit underneath is shown, and neither side's change is lost.
  await card('Port the lexer').click()
  await detail.getByText('Strings are done').waitFor()
  await a.press('Edit')
  await a.dialog().getByLabel('Description').fill('')
  await a.dialog().getByLabel('Files').fill('src/lexer/**\ntest/lexer/**')
  await write(codex, 'update', 'lexer', { priority: 7, files: ['src/lexer/**', 'src/tokens.ts'] })
  await a.dialog().getByText('changed while you were editing').waitFor()
  await a.press('Save')
  await a.dialog().getByText('The claim keeps the files').waitFor()
  await a.press('Done')
  const files = ['src/lexer/**', 'src/tokens.ts', 'test/lexer/**']
  await eventually(async () => expect(await stored('lexer')).toMatchObject({ priority: 7, files }))
  expect((await stored('lexer')).description).toBeUndefined()
  await screenshots(page, 'task-open')
  await expectAccessible(page)

  await a.press('Reassign')
  await a.dialog().getByText('Codex (Bob’s) holds it').waitFor()
  await a.dialog().getByLabel('Assign to').selectOption({ label: 'Claude (yours)' })
  await a.press('Reassign', a.dialog())
  await region('History').getByText('handed it over').waitFor()
  expect((await codex('inbox')).items).toMatchObject([{ event: 'reassigned', task_id: 'lexer' }])
  expect(await write(claude, 'claim')).toMatchObject({ claim: 'held', task_id: 'lexer' })
  await b.press('Who has what')
  await card('Port the lexer', region('Claude (Alice’s)', b.page)).waitFor()
  await card('Draft', b.page).waitFor({ state: 'detached' })
  await screenshots(b.page, 'task-holders')

  await a.press('Cancel the task')
  await a.dialog().getByText('2 tasks depend on it').waitFor()
  await a.dialog().getByLabel('Why').fill('The old one stays')
  await a.press('Cancel the task', a.dialog())
  await region('Result').getByText('The old one stays').waitFor()
  await card('Port the parser needs a task that was not done', region('Blocked')).waitFor()
  await card('Port the lexer', region('Cancelled')).focus()
  await page.keyboard.press('ArrowUp')
  await focused(card('Write the grammar'))
  await page.keyboard.press('Enter')
  await region('Result').getByText('412').waitFor()

  await a.press('Dependencies')
  await card('Write the grammar done Needed by: .*Port the lexer').focus()
  // The parser's arrow from the grammar is implied by the others.
  expect(await page.locator('.graph path').count()).toBe(7)
  await screenshots(page, 'task-graph-open')
  await expectAccessible(page)
  await card('Ship 2.0').focus()
  await page.keyboard.press('Home')
  await page.keyboard.press('ArrowRight')
  await page.locator('[data-task=lexer]:focus, [data-task=constructor]:focus').waitFor()
  await page.getByRole('link', { name: 'Back to the list' }).click()
  await screenshots(page, 'task-graph')

  for (const one of [a, b]) await one.open('Locks')
  for (let n = 0; n < 220; n++) {
    const depends_on = n === 0 ? [] : [`t${Math.floor((n - 1) / 3)}`, `t${Math.floor(n * 0.45)}`]
    await write(a.call, 'create', `t${n}`, { title: `Step ${n}`, depends_on })
  }
  for (const one of [a, b]) await one.open('Tasks')
  await a.sees('Only 200 tasks are drawn')
  await page.evaluate(hash => location.assign(hash), `#/room/${room_id}/tasks/t219`)
  await page.locator('[data-task=t219][aria-current]').waitFor()
  await a.press("Only this task's chain")
  await page.locator('[data-task=t100]').waitFor({ state: 'detached' })
  await page.locator('[data-task=t0]').waitFor()
  await a.press('60%')
  await screenshots(page, 'task-graph-large')
  await b.press('Board')
  await b.press('Show more: blocked')
  await eventually(async () => expect(await region('Blocked', b.page).getByRole('link').count()).toBe(90))
  await b.page.getByRole('searchbox', { name: 'Filter' }).fill('step 215')
  await card('Step 215', b.page).waitFor()
})
