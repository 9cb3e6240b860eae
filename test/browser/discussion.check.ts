import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/processes.ts'
import { expectAccessible, launch, pair, screenshots } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

const file = (name, size = 10) => ({ name, mimeType: 'text/plain', buffer: Buffer.alloc(size, `${name} `) })

test('nothing is shared before Send, the draft is kept whole, and it reaches only whoever is meant, once', async () => {
  const { a, b, room_id } = await pair(browser, { names: ['Ann', 'Carol Díaz'] })
  for (const one of [a, b]) await one.daemon.as('Codex')('room_join', { room: room_id })
  const { page } = a
  const box = page.getByLabel('Message', { exact: true })
  const chips = expected =>
    eventually(async () => expect((await page.locator('.chip').allTextContents()).sort()).toEqual(expected))
  const shared = async () =>
    (await a.call('dashboard_activity', { room_id })).items.flatMap(({ kind, name }) =>
      kind === 'attachment' ? name : [],
    )
  await a.open('Discussion')
  await page.getByRole('option', { name: 'Codex (Carol' }).waitFor({ state: 'attached' })

  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), a.press('Attach files')])
  await chooser.setFiles([file('one.txt'), file('huge.txt', 2 ** 20), file('three.txt'), file('four.txt')])
  await a.sees('huge.txt was not attached')
  await a.press('Remove four.txt')
  await box.fill('npm i @ann/utils, @Carol and @Codex look')
  await a.sees('It reaches none until you choose')
  await chips(['@Carol Díaz', 'one.txt', 'three.txt'])
  await a.press('Remove @Carol Díaz')
  await box.fill('src/__init__.py, **/*.ts, 2*3*4, C:\\new\\_x ')
  await box.pressSequentially('@co')
  const names = page.getByRole('listbox', { name: 'Names' }).getByRole('option')
  await expectAccessible(page)
  await screenshots(page, 'composer')
  if (!(await names.first().textContent()).includes('Carol')) await box.press('ArrowDown')
  await box.press('Enter')
  await page.getByLabel('Kind of message').selectOption('question')
  await a.open('Locks')
  await a.open('Discussion')
  await chips(['@Codex (Carol Díaz’s)', 'one.txt', 'three.txt'])
  expect(await shared()).toEqual([])

  let release
  const slow = new Promise(resolve => {
    release = resolve
  })
  await page.route('**/upload/attach*', route => slow.then(() => route.continue()))
  await page.route('**/dashboard_send', route => route.fetch().then(() => route.abort()), { times: 1 })
  await box.press('Enter')
  await a.sees('Uploading one.txt')
  await box.press('Enter')
  release()
  await page.getByRole('alert').getByText('not answering').waitFor()
  await a.press('Send')
  await chips([])
  const { items } = await a.call('dashboard_discussion', { room_id })
  const { participant_id } = (await b.daemon.as('Codex')('room_info', { room_id })).you
  expect(items).toMatchObject([
    { message_type: 'question', addressed_to: [participant_id], attachments: { length: 2 } },
  ])
  expect([...new Set(await shared())].sort()).toEqual(['one.txt', 'three.txt'])
  await b.open('Discussion')
  await b.sees('src/__init__.py, **/*.ts, 2*3*4, C:\\new\\_x @Codex')
  await b.page.getByRole('button', { name: 'Save three.txt' }).waitFor()
})

test('a mention stays in the inbox until it has been in view, and the divider is at the first unread', async () => {
  const { a, b, room_id } = await pair(browser)
  const say = (text, more) => b.call('send_text', { room_id, text, ...more })
  const waiting = async () => (await a.call('dashboard_mentions', { room_id })).message_ids.length
  const seen = async () => (await a.call('dashboard_discussion', { room_id })).seen
  const { page } = a
  await say('read already')
  await a.open('Discussion')
  await eventually(async () => expect(await seen()).toBeGreaterThan(0))
  await a.open('Locks')
  await Promise.all(Array.from({ length: 130 }, (_, n) => say(`message ${n}`, n === 40 && { addressed_to: ['left'] })))
  await eventually(async () =>
    expect((await a.call('dashboard_discussion', { room_id })).items[0].text).toBe('message 129'),
  )
  const before = await seen()

  await a.open('Discussion')
  expect(await page.locator('.divider + .message .markdown').textContent()).toBe('message 0')
  await eventually(async () => expect(await seen()).toBeGreaterThan(before))
  await page.getByRole('link', { name: 'Discussion 99+ new' }).waitFor()
  await screenshots(page, 'discussion')
  await a.press('Jump to the latest')
  await page.getByRole('link', { name: 'Discussion 1 new' }).waitFor()
  expect([await waiting(), await page.locator('.divider').count()]).toEqual([1, 0])
  await page.getByRole('link', { name: '1 unseen mention' }).click()
  await page.locator('.message[aria-current]', { hasText: 'message 40' }).waitFor()
  await eventually(async () => expect(await waiting()).toBe(0))

  await say('one more for you', { addressed_to: ['left'] })
  await page.getByRole('link', { name: '1 unseen mention' }).waitFor()
  await expectAccessible(page)
  expect(await waiting()).toBe(1)
  await a.press('Jump to the latest')
  await eventually(async () => expect(await waiting()).toBe(0))
  await say('followed live')
  await page.locator('.message:last-child', { hasText: 'followed live' }).waitFor()
  expect(await page.getByRole('button', { name: 'Jump to the latest' }).count()).toBe(0)
})
