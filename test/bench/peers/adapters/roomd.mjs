// roomd through its library entry.
import fs from 'node:fs'
import path from 'node:path'
import { openDaemon } from '../../../../dist/index.js'
import { HOST } from '../lib/common.mjs'

const entity_path = 'bench/entries'

export async function open({ dir, invite, onChange }) {
  const daemon = await openDaemon({ home: dir, listen: [`/ip4/${HOST}/tcp/0`] })
  daemon.on('change', onChange)
  const agent = daemon.agent('bench')
  const put = (key, value) => agent.call('memory_write', { entity_path, key, value })

  const linkFile = path.join(dir, 'bench-link')
  if (invite) await agent.call('room_join', { room: invite })
  else if (!fs.existsSync(linkFile))
    fs.writeFileSync(
      linkFile,
      (await agent.call('room_create', { display_name: 'Bench', entity_paths: [entity_path] })).link,
    )

  return {
    invite: invite ?? fs.readFileSync(linkFile, 'utf8'),
    put,
    putMany: pairs => Promise.all(pairs.map(([key, value]) => put(key, value))),
    get: async key => (await agent.call('memory_read', { entity_path, key })).value,
    async *entries() {
      for (let page = { has_more: true }; page.has_more; ) {
        page = await agent.call('memory_search', { entity_path, limit: 1000, cursor: page.cursor })
        for (const { key, value } of page.entries) yield [key, value]
      }
    },
    close: () => daemon.close(),
  }
}
