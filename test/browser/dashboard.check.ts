import fs from 'node:fs'
import path from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { household } from '../harness/household.ts'
import { eventually, scratch } from '../support/processes.ts'
import { dashboard, launch, pair } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

test('create, join, a live mention, and unread counts', async () => {
  const [a, b] = await Promise.all([dashboard(browser, 'left'), dashboard(browser, 'right')])
  await a.call('memory_write', { entity_path: 'shop/checkout', key: 'retries', value: 'three, with jitter' })
  await a.press('Create a room', a.page.getByRole('main'))
  await a.page.getByLabel('Title').fill('Checkout')
  await a.page.getByRole('checkbox', { name: 'shop/checkout' }).check()
  await a.press('Create')
  await a.press('Create and share')
  const link = await a.page.getByLabel('The link', { exact: true }).inputValue()
  await a.press('Done')

  await b.press('Join with a link')
  await b.page.getByLabel('Link or room id').fill('nonsense')
  await b.press('Join')
  await b.dialog().getByRole('alert').waitFor()
  await b.page.getByLabel('Link or room id').fill(link)
  await b.press('Join')
  await b.sees('1 of 1 connected')
  await b.open('Activity')
  await b.sees('created the room')
  await b.open('Memory')
  await b.sees('three, with jitter')

  await a.open('Discussion')
  await a.page.getByRole('option', { name: 'right' }).waitFor({ state: 'attached' })
  await a.page.getByLabel('Message', { exact: true }).fill('@right is **three** enough?')
  await a.page.keyboard.press('Enter')
  await b.page.getByRole('link', { name: 'Discussion 1 new' }).waitFor()
  await b.page.getByRole('link', { name: 'Checkout: left mentioned you' }).click()
  expect(await b.page.locator('[data-mention=true] strong').textContent()).toBe('three')
  await eventually(async () => expect(await b.page.title()).toBe('Checkout · roomd'))
  await b.open('Activity')
  await b.sees('Your last visit')
})

test('a topic PATH/** lists, opens and takes memory under the paths beneath it', async () => {
  const a = await dashboard(browser, 'left')
  await a.press('Create a room', a.page.getByRole('main'))
  await a.page.getByLabel('Title').fill('Shop')
  await a.page.locator('[name=topics]').fill('shop/**')
  await a.press('Create')
  await a.press('Done')
  await a.call('memory_write', { entity_path: 'shop', key: 'owner', value: 'the web team' })
  await a.open('Memory')
  await a.press('Add a memory')
  await a.dialog().getByLabel('Path').fill('shop/lib/help.js')
  await a.dialog().getByLabel('Key').fill('wrap')
  await a.dialog().getByLabel('Value').fill('at eighty')
  await a.press('Save')
  await a.page.getByRole('link', { name: 'wrap at eighty' }).waitFor()
  await a.sees('Current value')
  await a.sees('the web team')
})

test('two people type in one note, and a refused edit is never shown as saved', async () => {
  const { a, b, room_id } = await pair(browser)
  const note = { room_id, name: 'plan' }
  await a.call('note_edit', { ...note, append: 'top\r\nbottom' })
  for (const one of [a, b]) {
    await one.open('Notes')
    await one.page.getByRole('main').getByRole('link', { name: 'plan' }).click()
    await one.page.getByLabel('The note plan').click()
  }
  await a.page.keyboard.press('Control+Home')
  await b.page.keyboard.press('Control+End')
  await Promise.all([a.page.keyboard.type('From the left. '), b.page.keyboard.type(' From the right.')])
  const merged = 'From the left. top\r\nbottom From the right.'
  for (const one of [a, b]) {
    await eventually(async () => expect((await one.call('note_read', note)).text).toBe(merged))
    await one.page.getByText('Saved', { exact: true }).waitFor()
  }
  await a.sees('From the right.')
  await eventually(async () => expect(await a.page.locator('.cm-ySelectionInfo').textContent()).toBe('right'))

  await b.page.keyboard.insertText(
    ` -----BEGIN ${'OPENSSH PRIVATE'} KEY-----\n${'b3BlbnNzaC1rZXktdjEA'.repeat(12)}\n-----END ${'OPENSSH PRIVATE'} KEY-----`,
  )
  await b.sees('Your latest changes were not saved')
  expect((await b.call('note_read', note)).text).toBe(merged)
  await b.press('Discard them and reopen')
  await b.page.getByText('Saved', { exact: true }).waitFor()

  await b.daemon.stop()
  await b.sees('The daemon has stopped')
  await b.page.getByLabel('The note plan').click()
  await b.page.keyboard.press('Control+End')
  await b.page.keyboard.type(' Offline.')
  await b.sees('Offline, not saved')
  await b.daemon.start()
  await a.sees('Offline.')
})

test('a dropped document is searched from the other machine', async () => {
  const { a, b } = await pair(browser)
  const text = '# Refunds\n\nA refund reaches the card within nine working days.\n'
  await a.open('Documents')
  const dataTransfer = await a.page.evaluateHandle(text => {
    const transfer = new DataTransfer()
    transfer.items.add(new File([text], '<b>policy.md'))
    return transfer
  }, text)
  await a.page.getByRole('region', { name: 'Documents' }).dispatchEvent('drop', { dataTransfer })
  await b.open('Documents')
  await b.sees('<b>policy.md')
  await b.page.getByRole('searchbox').fill('refund days')
  await b.sees('within nine working days')
  await b.page.getByRole('link', { name: 'policy.md' }).click()
  const [download] = await Promise.all([b.page.waitForEvent('download'), b.press('Save the original')])
  expect(fs.readFileSync(await download.path(), 'utf8')).toBe(text)
})

test('a long document is read a stretch at a time, and nothing is skipped', async () => {
  const { a, room_id } = await pair(browser)
  const text = Array.from({ length: 2500 }, (_, line) => `Clause ${line} is binding.`).join('\n')
  const file = path.join(scratch(), 'terms.txt')
  fs.writeFileSync(file, text)
  await a.call('document_add', { room_id, path: file })
  await a.open('Documents')
  await a.page.getByRole('link', { name: 'terms.txt' }).click()
  const shown = () => a.page.locator('.verbatim').textContent()
  const first = await shown()
  await a.press('Next')
  await a.sees('Clause 2499')
  expect(first + (await shown())).toBe(text)
  await a.press('Previous')
  await a.sees('Clause 0')
})

test('hostile names and Markdown stay text, and fetch nothing', async () => {
  const markup = '<img src=/x onerror=alert(1)>'
  const { a, b, room_id } = await pair(browser, { names: ['left', markup] })
  const elsewhere = `${b.origin}/beacon`
  const text = [
    `<script>alert(1)</script> ${markup} <iframe src="${elsewhere}"></iframe> <style>@import "${elsewhere}"</style>`,
    `[one](javascript:alert(1)) [two](&#106;avascript:alert(1)) [three](data:text/html,x) [four](/api) <javascript:alert(1)>`,
    `![pixel](${elsewhere}) [fine](${elsewhere} '" onclick="alert(1)') **the end**`,
  ].join('\n\n')
  for (const slow of [
    '*a '.repeat(9000),
    '['.repeat(27_000),
    '> '.repeat(9000),
    `${'*'.repeat(9000)}a${'*'.repeat(9000)}`,
  ])
    await b.call('send_text', { room_id, text: slow })
  await b.call('send_text', { room_id, text })
  await b.call('note_edit', { room_id, name: markup, append: text })
  await b.call('memory_write', { entity_path: 'shop/checkout', key: markup, value: text })
  const main = a.page.getByRole('main')
  const isInert = async () => {
    await main.locator('.markdown', { hasText: 'the end' }).waitFor()
    expect(await main.locator('img, script, iframe, style, [onclick], [onerror]').count()).toBe(0)
    const hrefs = await main.locator('.markdown a').evaluateAll(links => links.map(({ href }) => href))
    expect(hrefs).toContain(elsewhere)
    expect(hrefs.filter(href => !href.startsWith(elsewhere))).toEqual([])
    expect(await main.textContent()).toContain('<script>alert(1)</script>')
  }
  await a.open('Discussion')
  await isInert()
  await a.open('Memory')
  await main.getByRole('link', { name: markup }).click()
  await isInert()
  await a.open('Notes')
  await main.getByRole('link', { name: markup }).click()
  await a.press('Read')
  await isInert()
})

test("the operator answers a resident's permission request, and the resident cannot", async () => {
  const house = await household()
  await house.settle('Bot')
  const operator = await dashboard(browser, 'operator', house.operator)
  const asked = house.ask('Bot', 'edit notes.txt')
  await operator.sees('It has not said what it would change')
  await expect(house.operator.cli('ui', '--name', 'Bot')).rejects.toMatchObject({ code: 'owner_only' })
  await operator.press('Allow once')
  expect((await asked).text).toBe('allow_once')
})

test('a removal while the mailbox cannot be read says so, and can go on anyway', async () => {
  const { a, mailbox, room_id } = await pair(browser, { via: 'mailbox' })
  fs.rmSync(mailbox, { recursive: true })
  await a.open('Manage')
  await a.press('Remove right')
  await a.sees('it could void writes that wait')
  await a.press('Go on anyway', a.dialog())
  await a.press('Remove the member', a.dialog())
  await a.press('Done')
  expect((await a.call('room_info', { room_id })).members).toHaveLength(1)
})
