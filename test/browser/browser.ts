import { chromium } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import { personOf } from '../harness/household.ts'
import { machine } from '../support/processes.ts'

export const launch = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  })

/** A daemon and its signed-in dashboard. The test fails if the page throws, breaks its policy or asks another address. */
export async function dashboard(browser, name, running) {
  const daemon = running ?? (await machine({ env: { ROOMD_PERSON_NAME: name } }).start())
  const { url } = await daemon.cli('ui')
  const { origin } = new URL(url)
  const context = await browser.newContext()
  context.setDefaultTimeout(30_000)
  const faults = []
  await context.route(
    address => address.origin !== origin,
    route => {
      faults.push(`asked for ${route.request().url()}`)
      return route.abort()
    },
  )
  const page = await context.newPage()
  page.on('pageerror', error => faults.push(error.stack))
  page.on('dialog', dialog => {
    faults.push(`opened a dialog: ${dialog.message()}`)
    return dialog.dismiss()
  })
  page.on('console', message => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()))
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
  })
  await page.goto(url)
  return {
    daemon,
    page,
    url,
    origin,
    call: await personOf(daemon),
    open: view => page.getByRole('navigation').getByRole('link', { name: view }).click(),
    press: (name, within = page) => within.getByRole('button', { name, exact: true }).click(),
    dialog: () => page.getByRole('dialog').last(),
    sees: text => page.getByText(text).first().waitFor(),
  }
}

/** Two dashboards with one room open, which the first one's person owns. */
export async function pair(browser, { role = 'collaborator', names = ['left', 'right'] } = {}) {
  const [a, b] = await Promise.all(names.map(name => dashboard(browser, name)))
  const { room_id } = await a.call('room_create', { display_name: 'Checkout', entity_paths: ['shop/checkout'] })
  const { link } = await a.call('room_manage', { room_id, action: 'create_link', role })
  await b.call('room_join', { room: link })
  for (const one of [a, b]) await one.open('Checkout')
  return { a, b, room_id }
}
