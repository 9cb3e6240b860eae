import type { Browser, Locator, Page } from 'playwright-core'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/processes.ts'
import { dashboard, launch } from './browser.ts'

/** Fewer than a long list has rows, so a control that lies beyond one counts as out of reach. */
const MOST_TABS = 20
const LONG_LIST = 30

let browser: Browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

const holdsFocus = (target: Locator): Promise<void> => target.and(target.page().locator(':focus')).waitFor()

async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key)
}

async function tabTo(target: Locator): Promise<void> {
  await target.waitFor()
  for (let tabs = 0; tabs <= MOST_TABS; tabs++) {
    const key = await target.evaluate(element => {
      const position = element.compareDocumentPosition(document.activeElement as Element)
      return position !== 0 && (position & Node.DOCUMENT_POSITION_FOLLOWING ? 'Shift+Tab' : 'Tab')
    })
    if (!key) return
    await press(target.page(), key)
  }
  throw new Error(`${target} is more than ${MOST_TABS} tabs away`)
}

async function use(target: Locator): Promise<void> {
  await tabTo(target)
  await press(target.page(), 'Enter')
}

const button = (within: Page | Locator, name: string): Locator => within.getByRole('button', { name, exact: true })
const link = (page: Page, name: string): Locator => page.getByRole('link', { name: new RegExp(`^${name}`) })

/** A room made by keyboard, in a window of this width. */
async function room(width: number) {
  const one = await dashboard(browser, 'left')
  const { page } = one
  await page.setViewportSize({ width, height: 600 })
  await use(button(page.getByRole('main'), 'Create a room'))
  await holdsFocus(page.getByLabel('Title'))
  await page.keyboard.type('Checkout')
  await press(page, 'Tab')
  await page.keyboard.type('shop\n')
  await page.getByRole('heading', { name: 'Checkout' }).waitFor()
  await page.getByRole('dialog', { name: 'Create a room' }).waitFor({ state: 'detached' })
  await use(button(page, 'Done'))
  await holdsFocus(page.locator('.page'))
  return { ...one, room_id: page.url().split('/').at(-1) }
}

test('a long discussion is scrolled, skipped and left, and anyone in it can be addressed', async () => {
  const { page, call, daemon, room_id } = await room(1280)
  for (const name of ['Ann', 'Bob']) await daemon.as(name)('room_join', { room: room_id })
  for (let n = 0; n < LONG_LIST; n++) await call('send_text', { room_id, text: `message ${n}` })
  await use(link(page, 'Discussion'))
  const [talk, box] = [page.locator('.talk'), page.getByLabel('Message', { exact: true })]
  await holdsFocus(talk)
  await talk.getByText(`message ${LONG_LIST - 1}`).waitFor()
  const top = (): Promise<number> => talk.evaluate(({ scrollTop }) => scrollTop)
  const end = await top()
  await press(page, 'ArrowUp')
  await eventually(async () => expect(await top()).toBeLessThan(end))
  await use(button(page, 'Skip to the message box'))
  await holdsFocus(box)

  await use(button(page, 'Reply to left').last())
  await holdsFocus(box)
  await press(page, 'Escape')
  await button(page, 'Do not reply').waitFor({ state: 'detached' })
  await holdsFocus(box)

  await page.keyboard.type('Ready?')
  const to = page.getByLabel('Address to')
  await to.getByRole('option').nth(2).waitFor({ state: 'attached' })
  const second = await to.getByRole('option').nth(2).textContent()
  await press(page, 'Tab', 'ArrowDown')
  await to.and(page.locator(':open')).waitFor()
  await press(page, 'ArrowDown', 'ArrowDown', 'Enter')
  await page.locator('.chip').waitFor()
  expect(await page.locator('.chip').allTextContents()).toEqual([`@${second}`])
  await use(button(page, 'Send'))
  await talk.getByText('Ready?').waitFor()
  await holdsFocus(box)

  await press(page, 'Escape')
  await holdsFocus(link(page, 'Discussion'))
  await press(page, 'Enter')
  await holdsFocus(talk)
})

test('the focus outlives its row, its dialog and live changes, and never lands on another button', async () => {
  const { page, call, daemon, room_id } = await room(1280)
  for (const resource of ['file:a', 'file:b']) await call('lock_acquire', { room_id, resource })
  await use(link(page, 'Locks'))
  await holdsFocus(page.locator('.page.narrow'))
  const locks = page.getByRole('main').getByRole('listitem')
  await use(button(locks.filter({ hasText: 'file:a' }), 'Release'))
  await holdsFocus(locks.filter({ hasText: 'file:b' }))

  await daemon.as('Ann')('room_join', { room: room_id })
  const { request_id } = await call('send_collab_request', { room_id, target: 'Ann', summary: 'Deploy' })
  await use(link(page, 'Requests'))
  await tabTo(link(page, 'Deploy'))
  await call('send_collab_result', { room_id, request_id, status: 'cancelled', summary: 'Not today' })
  await page.getByRole('heading', { name: 'cancelled' }).waitFor()
  await holdsFocus(link(page, 'Deploy'))

  await press(page, 'Escape')
  await use(link(page, 'Manage'))
  await use(button(page, 'Make a link'))
  await use(button(page, 'Make the link'))
  await page.getByRole('dialog', { name: 'Make a link' }).waitFor({ state: 'detached' })
  await use(button(page, 'Done'))
  await holdsFocus(button(page, 'Make a link'))

  await use(link(page, 'Notes'))
  await use(button(page, 'New note'))
  await holdsFocus(page.getByLabel('Name'))
  await page.keyboard.type('plan\n')
  await holdsFocus(page.locator('.detail'))
  await tabTo(page.getByLabel('The note plan'))
  await page.keyboard.type('First')
  await page.locator('.pick').waitFor()
  await page.getByText('Saved', { exact: true }).waitFor()
  await press(page, 'Escape')
  await holdsFocus(link(page, 'plan'))
  await press(page, 'Escape')
  await holdsFocus(link(page, 'Notes'))

  await call('room_manage', { room_id, action: 'delete', confirm: true })
  await page.getByText('This room is not on this machine').waitFor()
  await holdsFocus(page.locator('.places'))
})

test('in a narrow window the focus follows the menu, a list and its item', async () => {
  const { page, call } = await room(420)
  for (const key of ['retries', 'timeout']) await call('memory_write', { entity_path: 'shop', key, value: 'three' })
  const menu = button(page, 'Menu')
  await press(page, 'Escape')
  await holdsFocus(menu)
  await press(page, 'Space')
  await tabTo(link(page, 'Memory'))
  await press(page, 'Escape')
  await page.getByRole('navigation').waitFor({ state: 'hidden' })
  await holdsFocus(menu)

  await press(page, 'Enter')
  await use(link(page, 'Memory'))
  await holdsFocus(page.locator('.master'))
  await use(link(page, 'timeout'))
  await holdsFocus(page.locator('.detail'))
  await use(button(page, 'Edit'))
  await holdsFocus(page.getByLabel('Value'))
  await press(page, 'Escape')
  await holdsFocus(button(page, 'Edit'))
  await use(link(page, 'Back to the list'))
  await holdsFocus(link(page, 'timeout'))
})
