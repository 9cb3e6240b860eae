import type { z } from 'zod'
import { badCursor, numericCursor } from '../../host/paging.ts'
import { within } from '../workflow/budget.ts'
import type { artifactOutput } from './shown.ts'

type Artifact = z.infer<typeof artifactOutput>

/** A stretch of text that splits no character. */
const STRETCH = /.{1,4000}/gsu

export interface ArtifactPage {
  final_artifact: Artifact
  cursor?: string
  has_more?: boolean
  next?: string
}

/** As much of an artifact as fits in so many characters. The pages' texts and lists join to give the whole. */
export function artifactPage(artifact: Artifact, chars: number, cursor?: string): ArtifactPage {
  const pieces: Partial<Artifact>[] = [
    ...(artifact.synthesis.match(STRETCH) ?? []).map(synthesis => ({ synthesis })),
    ...artifact.dissent.map(one => ({ dissent: [one] })),
    ...artifact.recommendations.map(one => ({ recommendations: [one] })),
    ...artifact.evidence.map(one => ({ evidence: [one] })),
  ]
  const from = numericCursor(cursor) ?? 0
  if (from > pieces.length) throw badCursor()
  const frame = { ...artifact, synthesis: '', dissent: [], recommendations: [], evidence: [] }
  const { items, truncated } = within(chars - JSON.stringify(frame).length, pieces.slice(from), piece => piece)
  if (from === 0 && !truncated) return { final_artifact: artifact }
  return {
    final_artifact: {
      ...frame,
      synthesis: items.map(({ synthesis = '' }) => synthesis).join(''),
      dissent: items.flatMap(({ dissent = [] }) => dissent),
      recommendations: items.flatMap(({ recommendations = [] }) => recommendations),
      evidence: items.flatMap(({ evidence = [] }) => evidence),
    },
    cursor: String(from + items.length),
    has_more: truncated,
    ...(truncated && { next: 'The artifact goes on, and a dissent may follow. Call again with this cursor.' }),
  }
}
