import { z } from 'zod'
import { isoTime, LAST_MOMENT } from '../base/clock.ts'
import { localTime, oneLine } from './text.ts'

/** Who first wrote something, when and in which room, by the word of the author who copied it here. */
export const originSchema = z.object({
  name: z.string().max(256),
  at: z.int().min(0).max(LAST_MOMENT),
  from: z.string().max(256),
})
export type Origin = z.infer<typeof originSchema>

export const originOutput = z.object({ name: z.string(), at: z.string(), from: z.string() })
type ShownOrigin = z.infer<typeof originOutput>

export const showOrigin = (origin: Origin): ShownOrigin => ({ ...origin, at: isoTime(origin.at) })

export const originText = ({ name, at, from }: ShownOrigin): string =>
  `${oneLine(name, 64)} in "${oneLine(from, 64)}", ${localTime(at)}`

/** The author's name, and after it the first writer's if that is someone else. */
export const credit = (author: string, origin: Pick<Origin, 'name'> | undefined): string =>
  origin && origin.name !== author ? `${author}, copied from ${JSON.stringify(oneLine(origin.name, 64))}` : author
