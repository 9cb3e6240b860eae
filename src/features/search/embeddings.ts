import fs from 'node:fs'
import { z } from 'zod'
import { SECOND } from '../../base/clock.ts'
import { messageOf } from '../../base/errors.ts'
import type { Host } from '../../host/host.ts'
import { oneLine } from '../../host/text.ts'

/** A local model may have to be loaded first. */
const ANSWER_WITHIN = 120 * SECOND
/** More than this may be beyond a small model's context. */
const MAX_INPUT_CHARS = 2000

const answer = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1).max(16_384) })),
})

/** The setting may be the server, its `/v1`, or the whole endpoint. */
function endpointOf(setting: string): URL {
  const url = new URL(setting)
  const base = url.pathname.replace(/\/+$/, '') || '/v1'
  url.pathname = base.endsWith('/embeddings') ? base : `${base}/embeddings`
  return url
}

function unitVector(numbers: number[]): Float32Array {
  const length = Math.hypot(...numbers) || 1
  return Float32Array.from(numbers, number => number / length)
}

/** The cosine, since the vectors are of unit length. */
export function similarity(a: Float32Array, b: Float32Array): number {
  let sum = 0
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number)
  return sum
}

/** One vector for each text, from the person's OpenAI-compatible endpoint. A failure's message says what went wrong. */
export async function embed({ settings, stopping, env }: Host, texts: readonly string[]): Promise<Float32Array[]> {
  const { embeddings_url = '', embeddings_model: model, embeddings_key_file: keyFile } = settings
  const key = keyFile && fs.readFileSync(keyFile, 'utf8').trim()
  if (key && !/^[!-~]+$/.test(key)) throw new Error('embeddings_key_file must hold the key and nothing else')
  const controller = new AbortController()
  const giveUp = (): void => controller.abort(new Error('it did not answer in time'))
  const cancel = env.clock.after(ANSWER_WITHIN, giveUp)
  stopping.addEventListener('abort', giveUp)
  try {
    const response = await fetch(endpointOf(embeddings_url), {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({
        model,
        input: texts.map(text => text.slice(0, MAX_INPUT_CHARS).toWellFormed().trim() || '-'),
      }),
      // The text goes only where the person said.
      redirect: 'error',
      signal: controller.signal,
    })
    if (!response.ok) {
      const body = await response.text()
      // A refusal of a key may quote it.
      throw new Error(`HTTP ${response.status} ${key ? response.statusText : body}`)
    }
    const data = answer.safeParse(await response.json().catch(() => null)).data?.data
    if (data?.length !== texts.length) throw new Error('its answer is not one embedding for each text')
    return data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => unitVector(embedding))
  } catch (error) {
    throw new Error(oneLine(messageOf((error as Error).cause ?? error), 160))
  } finally {
    cancel()
    stopping.removeEventListener('abort', giveUp)
  }
}
