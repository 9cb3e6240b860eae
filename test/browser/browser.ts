import path from 'node:path'
import axe from 'axe-core'
import { chromium, firefox } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import { personOf } from '../harness/household.ts'
import { bareRepository } from '../support/git-hosts.ts'
import { LOOPBACK, machine } from '../support/processes.ts'
import { relayHere } from '../support/relay.ts'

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

/** The channel drives a stock Firefox, over WebDriver BiDi. From 1.65, Playwright sends a command that Firefox 153 lacks. */
export const launchFirefox = () => firefox.launch({ channel: 'moz-firefox', executablePath: process.env.FIREFOX })

/** A `machine` whose daemon runs in this process, which spares a start of Node. Only the built one has a page to serve. */
export async function builtDaemon(person_name, settings = {}) {
  const { openDaemon } = await import(path.resolve('dist/index.js'))
  const self = machine()
  let running
  return Object.assign(self, {
    async start() {
      running = await openDaemon({ home: self.home, listen: [LOOPBACK], http_port: 0, person_name, ...settings })
      return self
    },
    stop: async () => running?.close(),
    /** A named agent's `call`. */
    as: name => running.agent(name).call,
  }).start()
}

/** A daemon and its signed-in dashboard. The test fails if the page throws, breaks its policy or asks another address. */
export async function dashboard(browser, name, running) {
  const daemon = running ?? (await builtDaemon(name))
  const call = await personOf(daemon)
  const { url } = await call('dashboard_url')
  const { origin } = new URL(url)
  const context = await browser.newContext()
  context.setDefaultTimeout(Number(process.env.PATIENCE ?? 30) * 1000)
  const faults = []
  const page = await context.newPage()
  page.on('request', request => {
    const { protocol, origin: asked } = new URL(request.url())
    if (protocol !== 'data:' && asked !== origin) faults.push(`asked for ${request.url()}`)
  })
  page.on('pageerror', error => faults.push(error.stack))
  page.on('dialog', dialog => {
    faults.push(`opened a dialog: ${dialog.message()}`)
    return dialog.dismiss()
  })
  page.on('console', message => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()))
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') await snap(page, `failed-${task.name.slice(0, 40)}-${name}`)
    await context.close()
    expect(faults).toEqual([])
  })
  await page.goto(url)
  return {
    daemon,
    page,
    url,
    origin,
    call,
    open: view =>
      page
        .getByRole('navigation')
        .getByRole('link', { name: new RegExp(`^${view}`) })
        .click(),
    press: (name, within = page) => within.getByRole('button', { name, exact: true }).click(),
    dialog: () => page.getByRole('dialog').last(),
    sees: text => page.getByText(text).first().waitFor(),
  }
}

/**
 * Two dashboards with one room open, which the first one's person owns. They meet `via` 'direct', or only by 'relay' or
 * 'mailbox'. A mailbox is looked at rarely, so `carry` brings each what the other has written.
 */
export async function pair(browser, { role = 'collaborator', names = ['left', 'right'], via = 'direct' } = {}) {
  const settings = via === 'direct' ? {} : { listen: [], relay: via === 'relay' ? [(await relayHere()).address] : [] }
  const [a, b] = await Promise.all(names.map(async name => dashboard(browser, name, await builtDaemon(name, settings))))
  const { room_id } = await a.call('room_create', { display_name: 'Checkout', entity_paths: ['shop/checkout'] })
  const carry = async () => {
    for (const one of [a, b, a]) await one.call('sync', { room_id })
  }
  const mailbox = via === 'mailbox' ? bareRepository() : undefined
  if (mailbox) await a.call('mailbox_set', { room_id, url: mailbox })
  const { link } = await a.call('room_manage', { room_id, action: 'create_link', role })
  if (mailbox) await a.call('sync', { room_id })
  await b.call('room_join', { room: link })
  if (mailbox) {
    await b.call('mailbox_allow', { room_id })
    await b.call('room_join', { room: link })
    await carry()
  }
  for (const one of [a, b]) await one.open('Checkout')
  return { a, b, room_id, link, mailbox, carry }
}

async function inEachTheme(page, look) {
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme })
    // A colour that is still fading in has another contrast.
    await page.evaluate(() => {
      for (const animation of document.getAnimations())
        if (animation.effect.getComputedTiming().endTime < Infinity) animation.finish()
    })
    await look(colorScheme)
  }
}

const COLOUR_RULES = ['color-contrast', 'link-in-text-block']

/** Fails on whatever axe calls serious or critical in the page as it is, in light or dark. */
export async function expectAccessible(page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source)
  const found = []
  await inEachTheme(page, async theme => {
    // Only colours differ between the themes.
    const options = { resultTypes: ['violations'], preload: false, ...(theme === 'dark' && { runOnly: COLOUR_RULES }) }
    const violations = await page.evaluate(async options => (await window.axe.run(options)).violations, options)
    for (const { id, nodes } of violations.filter(({ impact }) => impact === 'serious' || impact === 'critical'))
      found.push(...nodes.map(({ html, failureSummary }) => `${theme}, ${id}: ${html}\n${failureSummary}`))
  })
  expect(found, page.url()).toEqual([])
}

/** To take a picture Playwright adds a style sheet, which in Firefox breaks the page's policy. */
const takesPictures = page => process.env.SCREENSHOTS && page.context().browser().browserType() === chromium

async function snap(page, name) {
  if (!takesPictures(page)) return
  await page.screenshot({
    path: path.join(process.env.SCREENSHOTS, `${name.replace(/\W+/g, '-')}.png`),
  })
}

/** Saves NAME-wide-light.png and its three fellows in the folder that SCREENSHOTS names. Without one it does nothing. */
export async function screenshots(page, name, { height = 800 } = {}) {
  if (!takesPictures(page)) return
  const before = page.viewportSize()
  for (const [size, width] of Object.entries({ narrow: 400, wide: 1280 })) {
    await page.setViewportSize({ width, height })
    await inEachTheme(page, theme => snap(page, `${name}-${size}-${theme}`))
  }
  await page.setViewportSize(before)
}
