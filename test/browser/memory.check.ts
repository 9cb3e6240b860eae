import fs from 'node:fs'
import path from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { personOf } from '../harness/household.ts'
import { commitAll, repository } from '../repository/clones.ts'
import { eventually, scratch } from '../support/processes.ts'
import { dashboard, expectAccessible, launch, pair, screenshots } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

const row = ({ page }, name) => page.locator('.pick', { hasText: name })

test("an edit keeps its text through another's write, a retraction's conflict is settled, and private stays apart", async () => {
  const { a, b, room_id } = await pair(browser)
  const at = key => ({ room_id, entity_path: 'shop/checkout', key })
  const exact = 'src/__init__.py, **/*.ts, 2*3*4, \\d+ and **not bold**'
  await b.call('memory_write', { ...at('limits'), value: { max: 3 } })
  await b.call('memory_write', { ...at('retries'), value: 'three' })
  await a.open('Memory')
  await row(a, 'limits').click()
  await a.press('Edit')
  await a.dialog().getByLabel('Value').fill('{"max": 4, "id": 1234567890123456789}')
  await a.sees('with every digit')
  await b.call('memory_write', { ...at('limits'), value: exact })
  await a.dialog().getByText(exact).waitFor()
  await expectAccessible(a.page)
  await screenshots(a.page, 'memory-edit')
  await a.press('Save')
  await eventually(async () =>
    expect((await b.call('memory_read', at('limits'))).value).toEqual({ max: 4, id: '1234567890123456789' }),
  )

  await a.open('Private memory')
  await a.press('Add a memory')
  for (const [label, text] of Object.entries({ Path: 'shop/checkout', Key: 'retries', Value: 'my own guess' }))
    await a.dialog().getByRole('textbox', { name: label }).fill(text)
  await a.press('Save')
  await a.page.getByRole('heading', { name: 'retries Private' }).waitFor()
  await screenshots(a.page, 'memory-private')
  expect((await a.call('memory_read', at('retries'))).value).toBe('three')

  await b.daemon.stop()
  await a.call('memory_write', { ...at('retries'), value: 'four' })
  await a.call('memory_write', { ...at('retries'), retract: true })
  await a.daemon.stop()
  await b.daemon.start()
  await b.daemon.as('Codex')('room_join', { room: room_id })
  await b.daemon.as('Codex')('memory_write', { ...at('retries'), value: 'seven, with jitter' })
  await a.daemon.start()
  await a.open('Checkout')
  await a.open('Memory')
  await row(a, 'retries').getByText('conflict').click()
  await a.press('Keep this')
  await row(a, 'seven, with jitter').waitFor()
  await a.daemon.as('left')('room_manage', { room_id, action: 'close', confirm: true })
  await a.page.getByRole('button', { name: 'Edit' }).waitFor({ state: 'detached' })
  await a.page.reload()
  await row(a, 'seven, with jitter').waitFor()
  expect(await a.page.getByText('my own guess').count()).toBe(0)
})

test('stale findings are confirmed, corrected and retracted against the tied clone', async () => {
  const a = await dashboard(browser, 'left')
  const root = repository()
  const save = (file, text) => fs.writeFileSync(path.join(root, file), text)
  for (const name of ['tax', 'cart', 'old']) save(`lib/${name}.js`, `export const ${name} = 21\n`)
  commitAll(root)
  const inClone = await personOf(a.daemon, root)
  const { room_id } = await inClone('clone_init', { name: 'shop' })
  const findings = { rounding: 'lib/tax.js', rate: 'lib/tax.js', totals: 'lib/cart.js', legacy: 'lib/old.js' }
  for (const [key, file] of Object.entries(findings))
    await inClone('memory_write', { entity_path: `shop/${file}`, key, value: `What ${file} does about ${key}.` })
  save('lib/tax.js', 'export const tax = 23\n')
  fs.rmSync(path.join(root, 'lib/old.js'))

  await a.open('shop')
  await a.open('Memory')
  await a.press('cart.js 1 key')
  await row(a, 'totals').getByText('current').waitFor()
  await a.press('tax.js 2 keys')
  await row(a, 'about rounding').click()
  await a.sees('Does it still hold?')
  await expectAccessible(a.page)
  await screenshots(a.page, 'memory-tree')
  await a.press('Stale')
  await row(a, 'legacy').getByText('files gone').waitFor()
  await screenshots(a.page, 'memory-stale')
  await a.press('It still holds')
  await row(a, 'about rate').click()
  await a.page.getByRole('heading', { name: 'rate' }).waitFor()
  await a.press('Correct it')
  await a.dialog().getByLabel('Value').fill('The rate is 23.')
  await a.press('Save')
  await row(a, 'legacy').click()
  await a.page.getByRole('heading', { name: 'legacy' }).waitFor()
  await a.press('Retract')
  await a.press('Retract', a.dialog())
  await a.sees('No finding has gone stale.')
  expect((await inClone('memory_search', { room_id })).entries).toMatchObject([
    { key: 'totals', freshness: 'current' },
    { value: 'The rate is 23.', freshness: 'current' },
    { key: 'rounding', freshness: 'current', version: 1 },
  ])
})

test('search opens each kind of item at the passage, by keyboard alone', async () => {
  const { a, b, room_id } = await pair(browser)
  const { page } = a
  const filler = (count, word) => Array.from({ length: count }, (_, n) => `${word} number ${n} says little.`).join('\n')
  const terms = path.join(scratch(), 'terms.txt')
  fs.writeFileSync(terms, `${filler(2500, 'Clause')}\nA refund takes nine days.\n`)
  await b.call('memory_write', {
    entity_path: 'shop/checkout',
    key: 'gateway',
    value: `${filler(80, 'Line')}\nRefunds retry with jitter.`,
  })
  await b.call('send_text', { room_id, text: 'The refund webhook is flaky.' })
  await Promise.all(Array.from({ length: 70 }, (_, n) => b.call('send_text', { room_id, text: `chatter ${n}` })))
  await b.call('note_edit', {
    room_id,
    name: 'limits',
    append: `soft 1500\n${filler(200, 'Item')}\nrefund cap 15000\n`,
  })
  const { task_id } = await b.call('task_write', { room_id, action: 'create', title: 'Audit the refund ledger' })
  await b.call('document_add', { room_id, path: terms })
  await eventually(async () =>
    expect((await a.call('search', { room_id, query: 'nine days', kinds: ['document'] })).hits).toHaveLength(1),
  )

  await page.keyboard.press('/')
  await page.keyboard.type('refund')
  await page.getByRole('option', { name: 'terms.txt v1' }).waitFor()
  await expectAccessible(page)
  await screenshots(page, 'search')
  await page.keyboard.press('Escape')

  async function find(words, title) {
    await page.getByRole('dialog').waitFor({ state: 'detached' })
    await page.keyboard.press('Control+k')
    await page.getByRole('combobox', { name: 'Search Checkout' }).waitFor()
    await page.keyboard.type(words)
    if (title) await page.getByRole('option', { name: title }).waitFor()
    while (title && (await page.getByRole('option', { name: title, selected: true }).count()) === 0)
      await page.keyboard.press('ArrowDown')
    await page.keyboard.press('Enter')
  }
  for (const [words, passage, title] of [
    ['jitter', 'main mark:text("jitter")'],
    ['webhook', '.message[aria-current]:has-text("flaky")'],
    ['nine days', '.page mark:text("nine")', 'terms.txt v1'],
    ['15000', '.cm-activeLine:has-text("cap 15000")'],
  ]) {
    await find(words, title)
    await page.locator(passage).waitFor()
    const top = async () => (await page.locator(passage).boundingBox()).y
    await eventually(async () => expect(Math.abs((await top()) - 360), words).toBeLessThan(360))
  }
  await find('ledger')
  await page.waitForURL(`**/tasks/${task_id}`)
})
