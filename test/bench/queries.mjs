// Queries in a room of 100,000 entries against one of 1,000, and other calls during an index build.
// All go through `roomd mcp`, as an agent's do. `inProcess` has the same ratios without that round trip.
import { percentile } from './peers/lib/common.mjs'
import { finish, mcpClient, PROGRAM, startDaemon, timed } from './support/daemons.mjs'

const entity_path = 'bench/entries'
const VOCABULARY = 20_000
const SAMPLES = 200

const word = rank => `w${((rank * 7919) % 1_000_003).toString(36)}`

/** Thirty words, as unevenly used as in prose: the commonest is in nine entries of ten. */
function valueFor(n) {
  let state = Math.imul(n + 1, 2654435761)
  return Array.from({ length: 30 }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return word(Math.floor(VOCABULARY ** (state / 2 ** 32)))
  }).join(' ')
}

/** Nine entries in ten are memory. The rest are messages to the agent that asks. */
async function seed(daemon, size) {
  const { room_id } = await daemon.send('create')
  const as = (agent, calls) => daemon.send('callsAs', agent, calls)
  for (const agent of ['reader', 'quiet']) await as(agent, [['room_join', { room: room_id }]])
  await as('quiet', [['memory_write', { entity_path, key: 'lone', value: 'a needle' }]])
  const entry = n =>
    n % 10 === 0
      ? ['send_text', { room_id, text: valueFor(n), addressed_to: ['reader'] }]
      : ['memory_write', { entity_path, key: `key-${n}`, value: valueFor(n), confidence: (n % 11) / 10 }]
  for (let first = 0; first < size; first += 500)
    await as(
      'bench',
      Array.from({ length: 500 }, (_, n) => entry(first + n)),
    )
  return room_id
}

const queriesFor = room_id => ({
  briefing: ['room_briefing', { room_id }],
  searchRare: ['memory_search', { query: 'needle' }],
  searchCommon: ['memory_search', { query: `${word(1)} ${word(2)} ${word(300)}` }],
  list: ['memory_search', { entity_path }],
  updates: ['room_updates', { room_id }],
  timeline: ['room_updates', { room_id, participant_id: 'quiet' }],
  inbox: ['inbox', {}],
  roomInfo: ['room_info', { room_id }],
})

async function sample(work, enough) {
  const samples = []
  while (!enough(samples.length)) samples.push(await timed(work))
  return samples
}

async function measure(size) {
  const seeder = await startDaemon()
  const room_id = await seed(seeder, size)
  await seeder.stop()
  const daemon = await startDaemon(seeder.home)
  const [reader, other] = await Promise.all(
    ['reader', 'quiet'].map(name => mcpClient([PROGRAM, 'mcp', '--name', name], daemon.env)),
  )
  const read = () => other('memory_read', { entity_path, key: 'lone' })
  const idle = (await sample(read, count => count === 3000)).slice(1000)
  const { searchRare, searchCommon, list, ...unindexed } = queriesFor(room_id)
  const firstMs = {}
  for (const [name, query] of Object.entries(unindexed)) firstMs[name] = await timed(() => reader(...query))
  const building = timed(() => reader(...searchRare)).then(ms => Object.assign(firstMs, { search: ms }))
  const during = await sample(read, () => 'search' in firstMs)
  await building
  const [mcp, inProcess] = [{}, {}]
  for (const [name, query] of Object.entries(queriesFor(room_id))) {
    mcp[name] = percentile(
      await sample(
        () => reader(...query),
        count => count === SAMPLES,
      ),
      50,
    )
    inProcess[name] = await daemon.send('typicalCallAs', 'reader', query, SAMPLES)
  }
  await daemon.stop()
  return {
    mcp,
    inProcess,
    firstMs,
    idleP50: percentile(idle, 50),
    buildP99: percentile(during, 99),
    buildMax: Math.max(...during),
  }
}

const [small, large] = [await measure(1000), await measure(100_000)]
const ratios = way =>
  Object.fromEntries(Object.keys(small[way]).map(name => [name, large[way][name] / small[way][name]]))
finish({
  small,
  large,
  ratios: ratios('mcp'),
  inProcess: ratios('inProcess'),
  duringBuildRatio: large.buildP99 / large.idleP50,
})
