import type { AnyOperation } from './operation.ts'
import type { Result } from './operations.ts'
import { fields, oneLine, paragraphs, plural } from './text.ts'

/** A result as text for a terminal, with what any result may carry said in words. */
export function showResult(operation: AnyOperation | undefined, result: Result): string {
  const { unread, undelivered, waiting_for, next, ...own } = result
  const pending = typeof waiting_for === 'string' && typeof next === 'string'
  return paragraphs(
    operation?.show ? operation.show(result) : fields(pending ? own : { ...own, waiting_for, next }) || 'Done.',
    pending && `Waiting for ${oneLine(waiting_for)}. ${next}`,
    undelivered === true && 'No other member is connected. It is saved here, and will be sent when one is.',
    typeof unread === 'number' && operation?.name !== 'inbox' && `Your inbox has ${plural(unread, 'item')}.`,
  )
}
