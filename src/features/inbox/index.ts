import { z } from 'zod'
import { defineFeature } from '../../host/feature.ts'
import { waitSeconds } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { badCursor, numericCursor, pageInput, pageOutput, take } from '../../host/paging.ts'
import { paragraphs } from '../../host/text.ts'
import { itemText } from './text.ts'

const itemOutput = z.looseObject({
  kind: z.string(),
  room_id: z.string().nullable(),
  cursor: z.string(),
  at: z.string(),
})

const inboxTool = defineTool({
  name: 'inbox',
  description: 'What is addressed to you, in all rooms. Check it between tasks. Items stay until you ack them.',
  effect: 'write',
  input: z.object({
    wait_seconds: waitSeconds.describe('Block until one comes.'),
    ack: z.string().max(64).optional().describe('Remove the items up to this cursor first.'),
    ...pageInput,
  }),
  output: z.object({ items: z.array(itemOutput), ...pageOutput }),
  cli: {
    commands: ['inbox'],
    summary: 'Show what is addressed to you',
    switches: { wait: { summary: 'Wait for an item, as long as a call may block', sets: { wait_seconds: 86_400 } } },
    examples: ['inbox --wait', 'inbox --name Codex --ack 12'],
  },
  async run(call, { wait_seconds = 0, ack, limit, cursor }) {
    const { inbox } = call.host
    const hides = call.isOutsideClone
    const acknowledged = numericCursor(ack) ?? 0
    const after = Math.max(numericCursor(cursor) ?? 0, acknowledged)
    if (after > inbox.last) throw badCursor()
    await inbox.caughtUp()
    await inbox.acknowledge(call.agent, acknowledged, ({ room }) => !hides(room))
    await call.wait(inbox.newsFor(call.agent, after, hides), [inbox.delivered], wait_seconds)
    const page = take(call, inbox.shown(call.agent, { after, hides }), limit)
    return { ...page, cursor: page.items.at(-1)?.cursor ?? String(after) }
  },
  show: ({ items, cursor }) =>
    items.length > 0
      ? paragraphs(...items.map(itemText), `To clear these, add --ack ${cursor}`)
      : 'The inbox is empty.',
})

export const inbox = defineFeature({ operations: [inboxTool] })
