import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/processes.ts'
import { expectAccessible, launch, pair, screenshots } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

/** Alice and Bob, each with a Codex, and each a participant. */
async function team() {
  const { a, b, room_id } = await pair(browser, { names: ['Alice', 'Bob'] })
  for (const one of [a, b]) {
    one.codex = one.daemon.as('Codex')
    for (const call of [one.call, one.codex]) await call('room_join', { room: room_id })
    const idOf = async call => (await call('room_info', { room_id })).you.participant_id
    one.id = await idOf(one.call)
    one.codexId = await idOf(one.codex)
    one.visit = (...place) => one.page.evaluate(hash => location.assign(hash), `#/room/${room_id}/${place.join('/')}`)
    one.says = text => one.dialog().getByText(text).waitFor()
    one.finish = async button => {
      await one.press(button, one.dialog())
      await one.dialog().waitFor({ state: 'detached' })
    }
  }
  for (const one of [a, b])
    await eventually(async () => expect((await one.call('room_info', { room_id })).participants).toHaveLength(4))
  return { a, b, room_id }
}

/** The daemon gets the page's next call of an operation, and the page gets no reply. */
const dropReply = ({ page }, operation) =>
  page.route(`**/api/call/${operation}`, route => route.fetch().then(() => route.abort()), { times: 1 })

test('requests, negotiations and locks do what the person meant, and say what is so', async () => {
  const { a, b, room_id } = await team()
  await a.open('Requests')
  await a.press('New request')
  await a.dialog().getByLabel('From whom').selectOption({ label: 'Codex (Bob’s)' })
  await a.dialog().getByLabel('What to do').fill('Port the tests')
  await dropReply(a, 'send_collab_request')
  await a.press('Send')
  await a.dialog().getByRole('alert').waitFor()
  await a.finish('Send')
  expect((await a.call('list_requests', { room_id })).items).toHaveLength(1)
  await a.press('Cancel the request')
  await a.dialog().getByLabel('Why').fill('Not today')
  await a.finish('Send')
  const reason = a.page.locator('.message', { hasText: 'cancelled' })
  expect(await reason.textContent()).toMatch(/Alice cancelled.*Not today/)
  await screenshots(a.page, 'request')

  const open = async (title, max_rounds) => {
    const { negotiation_id } = await a.call('negotiate_create', { room_id, title, max_rounds, participants: [b.id] })
    const ids = { room_id, negotiation_id }
    const act = (who, action, proposal) =>
      eventually(() => who.call('negotiate_propose', { ...ids, action, proposal, confirmed_by_user: true }))
    return { id: negotiation_id, act, status: () => a.call('negotiate_status', ids) }
  }
  const terms = { maximum_connections_per_host: 5, jitter: true, only: '**/*.ts' }
  const { id, act, status } = await open('Retry budget', 8)
  await act(b, 'propose', terms)
  await a.visit('negotiations', id)
  await a.press('Accept')
  await a.says('**/*.ts')
  await a.says('settles the negotiation')
  await a.press('Cancel')
  await a.press('Reject')
  await a.finish('Reject')
  await a.sees('Nothing is agreed')
  await a.press('Counter')
  await a
    .dialog()
    .getByLabel('Your proposal')
    .fill(JSON.stringify({ ...terms, maximum_connections_per_host: 3 }))
  await act(b, 'counter', { ...terms, maximum_connections_per_host: 4 })
  await a.says('has just proposed')
  // Alice's counter ends the round, so a repeat would be her move in the next.
  await dropReply(a, 'negotiate_propose')
  await a.press('Counter', a.dialog())
  await a.dialog().getByRole('alert').waitFor()
  await a.press('Counter', a.dialog())
  await a.says('Your turn is taken already')
  await a.press('Cancel')
  await a.sees('2 terms agree, 1 differs')
  for (let round = 3; round < 8; round++) {
    for (const one of [a, b])
      await act(one, 'counter', { ...terms, maximum_connections_per_host: round + (one === a ? 0 : 9) })
    await eventually(async () => expect((await status()).round).toBe(round + 1))
  }
  await b.visit('negotiations', id)
  const latest = b.page.getByRole('columnheader', { name: 'Round 8' })
  const { x, width } = await latest.boundingBox()
  expect(x + width).toBeLessThan(b.page.viewportSize().width)
  const names = b.page.locator('.rounds dt')
  expect(new Set(await names.evaluateAll(all => all.map(({ clientHeight }) => clientHeight))).size).toBe(1)
  await screenshots(b.page, 'negotiation', { height: 1000 })
  await expectAccessible(b.page)
  await act(a, 'counter', terms)
  const alices = b.page.locator('.card .row', { hasText: 'Alice, round 8' })
  await b.press('Reject', alices)
  await b.says('withdraws your backing from your own proposal')
  await b.says('the negotiation will fail')
  await screenshots(b.page, 'negotiation-reject')
  await b.press('Cancel')
  await b.press('Counter', alices)
  await b.says('Alice cannot act again, so the negotiation will fail')
  await a.press('Cancel the negotiation')
  await a.finish('Cancel it')
  await b.says('has ended meanwhile')
  await b.press('Cancel')
  await b.sees('Alice cancelled it')

  for (const [call, resource] of [
    [a.codex, 'file:a/**'],
    [b.codex, 'file:b/**'],
    [b.call, 'file:c/**'],
  ])
    await call('lock_acquire', { room_id, resource })
  await b.open('Locks')
  const lock = resource => b.page.getByRole('listitem').filter({ hasText: resource })
  await lock('file:a/**').getByText('Alice’s').waitFor()
  await lock('file:b/**').getByText('yours').waitFor()
  await a.daemon.stop()
  await b.sees('is out of reach')
  await b.press('Release')
  await b.says('The release is not committed')
  await b.press('Done')
  await lock('file:c/**').getByText('released, not committed').waitFor()
  await screenshots(b.page, 'locks')
})

test('a consultation shows its present state, and takes every part from a person without losing text', async () => {
  const { a, b, room_id } = await team()
  const start = async (topic, deadline_seconds) => {
    const asked = {
      topic,
      deadline_seconds,
      idempotency_key: topic,
      requested_participant_ids: [b.id, b.codexId, a.codexId],
    }
    const { consultation_id } = await a.call('start_room_consultation', { room_id, ...asked })
    await eventually(() => b.call('get_room_consultation', { room_id, consultation_id }))
    for (const one of [a, b]) await one.visit('consultations', consultation_id)
    const say = (call, kind, text, more) =>
      eventually(() => call('contribute_to_room_consultation', { room_id, consultation_id, kind, text, ...more }))
    return say
  }
  const standing = (one, name) => one.page.getByRole('list', { name: 'Participants' }).getByText(name).waitFor()

  const say = await start('Queue or cron?', 600)
  await b.press('Ask a question')
  await b.dialog().getByLabel('Your question').fill('How many jobs?')
  await b.finish('Send')
  await a.press('Answer')
  await a.dialog().getByLabel('Your answer').fill('About 40')
  await say(b.codex, 'position', 'A queue, for retries.', { dissent: true, evidence: ['Cron lost 3 runs in May'] })
  await a.says('A queue, for retries.')
  await a.finish('Answer')
  await b.sees('About 40')
  await say(a.codex, 'decline', 'Not my field')
  await b.press('Give a position')
  await b.dialog().getByLabel('Your position').fill('Cron is enough.')
  await expectAccessible(b.page)
  await b.finish('Send')
  await b.press('Write the synthesis')
  await b.dialog().getByLabel('The room’s answer').fill('Cron is enough.')
  await screenshots(b.page, 'consultation-scribe')
  await b.finish('Send')
  await a.page.locator('.card').getByText('Cron lost 3 runs in May').waitFor()
  await standing(a, 'Codex (yours) declined')
  await a.page
    .locator('.message', { hasText: /Bob position/ })
    .getByText('Cron is enough.')
    .waitFor()
  await screenshots(a.page, 'consultation', { height: 1000 })
  await expectAccessible(a.page)

  await start('Tabs or spaces?', 600)
  await a.page.getByRole('heading', { name: 'Tabs or spaces?' }).waitFor()
  await a.press('Cancel the consultation')
  await a.dialog().getByLabel('Why').fill('Biome decides')
  await b.press('Decline')
  await b.dialog().getByLabel('Why').fill('No view')
  await b.finish('Send')
  await a.says('No view')
  await a.finish('Cancel it')
  await b.sees('Biome decides')

  // With the requester's daemon stopped, no entry follows the deadline.
  await start('Ship today?', 4)
  await a.daemon.stop()
  await b.sees('The deadline has passed')
  await standing(b, 'Bob did not answer')
  await b.page.getByRole('link', { name: /Ship today.*waits for Alice$/ }).waitFor()
})
