import { Client } from '../../local/client.ts'
import type { CommandDefinition } from '../context.ts'

export const repairCommand: CommandDefinition = {
  command: 'repair',
  summary: 'Rebuild a damaged store from what is sound in it, and get the rest from peers',
  examples: ['repair'],
  async run(context) {
    const [{ repairHome }, { paragraphs, shortId, table }] = await Promise.all([
      import('../../daemon/repair.ts'),
      import('../../host/text.ts'),
    ])
    await (await Client.connect(context.home, context.hello))?.stopDaemon()
    const repaired = await repairHome(context.home)
    await context.client()
    const rows = repaired.rooms.map(({ room_id, display_name, kept, cut_off }) => [
      shortId(room_id),
      display_name,
      kept,
      cut_off,
    ])
    context.report(
      repaired,
      paragraphs(
        table(['room', 'title', 'entries kept', 'behind a gap'], rows, 'Nothing could be read.'),
        'The daemon is running again, and gets what is missing from other members as it meets them. For a room that is not listed, join again.',
        `The old store is in ${repaired.damaged_store}. Delete it when you no longer need it.`,
      ),
    )
  },
}
