// A room of 1,000,000 entries against one of 100,000.
import { diskMB, finish, startDaemon, timed } from './support/daemons.mjs'

async function measure(n) {
  const seeder = await startDaemon()
  const { link } = await seeder.send('create')
  await seeder.send('write', 0, n)
  await seeder.stop()
  const disk = diskMB(seeder.home)
  const [a, b] = [await startDaemon(seeder.home), await startDaemon()]
  const joinMs = await timed(async () => {
    await b.send('call', 'room_join', { room: link })
    await b.send('waitFor', n - 1)
  })
  const { rssMB } = await b.send('usage')
  await b.stop()
  const calls = await a.send('typicalCalls', n)
  await a.stop()
  return { joinMs, diskMB: disk, ...calls, rssMB }
}

const [small, large] = [await measure(100_000), await measure(1_000_000)]
const ratio = field => large[field] / small[field]
finish({
  small,
  large,
  joinRatio: ratio('joinMs'),
  diskRatio: ratio('diskMB'),
  writeRatio: ratio('writeMs'),
  readRatio: ratio('readMs'),
})
