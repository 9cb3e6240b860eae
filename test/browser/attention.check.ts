import path from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { household } from '../harness/household.ts'
import { eventually } from '../support/processes.ts'
import { dashboard, expectAccessible, launch, pair, screenshots } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

const row = ({ page }, hasText) => page.getByRole('main').getByRole('listitem').filter({ hasText })
const leave = ({ page }) => page.mouse.move(0, 0)

test('the first screen, the inbox and Activity say who did what, and lead to it', async () => {
  const { a, b, room_id } = await pair(browser, { names: ['Alice', 'Bob'] })
  const [mine, bobs, claude] = [a.daemon.as('Codex'), b.daemon.as('Codex'), b.daemon.as('Claude')]
  const ids = []
  for (const agent of [mine, bobs, claude]) ids.push((await agent('room_join', { room: room_id })).participant_id)
  const ask = (summary, request_id) =>
    eventually(() => a.call('send_collab_request', { room_id, target: ids[1], summary, request_id }))
  await ask('Migrate the tax tables', 'tax')
  await ask('Deploy on Friday', 'deploy')
  await ask('Drop the old cart', 'cart')
  const answer = (request_id, given) =>
    eventually(() => bobs('send_collab_response', { room_id, request_id, ...given }))
  await answer('tax', { decision: 'accepted' })
  await answer('deploy', { decision: 'declined', summary: 'The freeze lasts until Monday.' })
  await a.call('send_collab_result', { room_id, request_id: 'cart', status: 'cancelled', summary: 'We still need it.' })
  for (const task_id of ['lexer', 'parser'])
    await a.call('task_write', { room_id, action: 'create', task_id, title: `Port the ${task_id}` })
  await mine('task_write', { room_id, action: 'claim', task_id: 'lexer' })
  await eventually(() => claude('task_write', { room_id, action: 'claim', task_id: 'parser' }))
  await claude('task_write', { room_id, action: 'fail', task_id: 'parser', note: 'The grammar is ambiguous.' })
  await bobs('lock_acquire', { room_id, resource: 'file:src/tax/**' })
  const { you } = await a.call('room_info', { room_id })
  await claude('send_collab_request', { room_id, target: you.participant_id, summary: 'Review the refund rules' })

  await row(a, /Claude \(Bob’s\) sent you the request Review the refund rules/).waitFor()
  await row(a, /Codex \(Bob’s\).*Working on Migrate the tax tables.*Holds file:src\/tax/).waitFor()
  await row(a, /Codex \(yours\).*Working on Port the lexer/).waitFor()
  await row(a, 'Back up your key').waitFor()
  await a.page.keyboard.press('Escape')
  await expectAccessible(a.page)
  await screenshots(a.page, 'overview', { height: 900 })
  await row(b, /Codex \(Alice’s\).*Working on Port the lexer/).waitFor()
  await b.sees('Nothing here is waiting for you.')

  await a.open('Activity')
  await leave(a)
  await row(a, 'The request Drop the old cart was cancelled').waitFor()
  for (const text of [
    'Codex (yours) claimed the task Port the lexer',
    'Alice sent Codex (Bob’s) the request Deploy on Friday',
  ])
    await row(a, text).waitFor()
  await screenshots(a.page, 'activity', { height: 1100 })
  await row(a, 'Claude (Bob’s) failed at the task Port the parser').click()
  await a.page.waitForURL(/tasks\/parser$/)

  await a.open('Inbox')
  await row(a, /failed at the task Port the parser.*The grammar is ambiguous/).waitFor()
  await expectAccessible(a.page)
  await screenshots(a.page, 'inbox')
  await a.page.getByRole('link', { name: 'Codex (Bob’s) declined your request Deploy on Friday' }).click()
  await a.page.locator('.detail').getByText('The freeze lasts until Monday.').waitFor()

  await b.call('send_text', { room_id, text: 'Here.' })
  const bob = [(await b.call('room_info', { room_id })).you.participant_id]
  await eventually(() => mine('room_updates', { room_id, participant_id: bob[0] }))
  await Promise.all(
    Array.from({ length: 133 }, (_, n) => mine('send_text', { room_id, text: `No. ${n}`, addressed_to: bob })),
  )
  await eventually(async () => expect((await b.call('inbox', { limit: 1000 })).items).toHaveLength(133))
  await b.open('Inbox')
  const [rows, left] = [row(b, 'mentioned you'), async () => (await b.call('inbox', { limit: 1000 })).items.length]
  await rows.nth(99).waitFor()
  await b.press('Dismiss these 100')
  await eventually(async () => expect(await rows.count()).toBe(33))
  expect(await left()).toBe(33)

  const top = await rows.first().textContent()
  await rows.first().getByRole('button').dblclick({ delay: 200 })
  await mine('send_text', { room_id, text: 'The last.', addressed_to: bob })
  await b.page.getByRole('button', { name: 'Show 1 new' }).waitFor()
  expect([await rows.first().textContent(), await left()]).toEqual([top, 33])
  await leave(b)
  await rows.first().getByText('The last.').waitFor()
})

test("a form's error names its field, and a lockout can be confirmed", async () => {
  const a = await dashboard(browser, 'Alice')
  await a.daemon.as('Codex')('memory_write', { entity_path: 'shop', key: 'retries', value: 3 })
  await a.press('Create a room', a.page.getByRole('main'))
  await a.page.getByLabel('Title').fill('  ')
  await a.page.locator('[name=topics]').fill('shop')
  await a.press('Create')
  expect(await a.dialog().getByRole('alert').textContent()).toBe('Title is required.')
  await a.page.keyboard.type('Shop')
  await a.press('Create')
  await a.sees('their writes would be refused until they join it: Codex.')
  await screenshots(a.page, 'lockout')
  await a.press('Create and share')
  await a.sees('Only this machine holds the key')
})

test("a resident's requests show what they would do; a double click allows one; none outlives the daemon", async () => {
  const house = await household()
  await Promise.all(['Bot', 'Pi'].map(name => house.settle(name)))
  const a = await dashboard(browser, 'operator', house.operator)
  const { room_id } = house
  const patch = [
    { path: path.join(house.cwd, 'tax.ts'), oldText: 'const rate = 19\nround()', newText: 'const rate = 21\nround()' },
  ]
  const patched = house.ask('Bot', `patch ${JSON.stringify(patch)}`)
  await a.page.locator('.diff .added', { hasText: 'const rate = 21' }).waitFor()
  const { negotiation_id } = await house.sender.call('negotiate_create', {
    room_id,
    title: 'Retries',
    participants: ['sender', 'Pi'],
  })
  await house.sender.call('negotiate_propose', {
    room_id,
    negotiation_id,
    action: 'propose',
    proposal: { tries: 3, glob: '**/*.ts' },
  })
  await row(a, /Pi wants to accept a proposal.*Retries.*tries3glob\*\*\/\*\.ts/).waitFor()
  await a.page.locator('[aria-disabled]').first().waitFor({ state: 'detached' })
  await expectAccessible(a.page)
  await screenshots(a.page, 'permissions', { height: 950 })

  const second = await row(a, 'Pi wants').boundingBox()
  await row(a, 'Bot wants').getByRole('button', { name: 'Allow once' }).dblclick({ delay: 300 })
  await patched
  await a.sees('Allowed')
  expect(await row(a, 'Pi wants').boundingBox()).toEqual(second)
  expect((await a.call('agent_list')).approvals).toMatchObject([{ name: 'Pi' }])

  await leave(a)
  await house.operator.stop('SIGKILL')
  await house.operator.start()
  await a.page.goto((await house.operator.cli('ui')).url)
  await a.sees('Your resident agents')
  const [{ items }, { approvals }] = [await house.operator.cli('inbox'), await house.operator.cli('agent', 'list')]
  expect([items.filter(({ approval_id }) => approval_id), approvals]).toEqual([[], []])
  await eventually(async () =>
    expect(await a.page.title()).toBe(items.length > 0 ? `(${items.length}) roomd` : 'roomd'),
  )
})
