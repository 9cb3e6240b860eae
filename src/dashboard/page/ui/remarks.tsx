import type { JSX } from 'preact'
import { ask } from './dialog.tsx'
import { Notice } from './parts.tsx'
import { Prose } from './prose.tsx'
import { count } from './words.ts'

const MOST_KEPT_SHOWN = 8

/** What any result may have to tell besides that it worked. */
interface Remarked {
  warning?: string
  warnings?: unknown[]
  notice?: string
  kept_private?: { entity_path: string; key: string; why: string }[]
  revoked_links?: string[]
  open?: boolean
  waiting_for?: unknown
  next?: string
}

function remarksOf(result: object): string[] {
  const { warning, warnings = [], notice, kept_private = [], revoked_links, open, waiting_for, next }: Remarked = result
  const unshown = kept_private.length - MOST_KEPT_SHOWN
  return [
    ...kept_private
      .slice(0, MOST_KEPT_SHOWN)
      .map(({ entity_path, key, why }) => `“${key}” under ${entity_path} stays private: ${why}.`),
    unshown > 0 && `${count(unshown, 'more memory stays', 'more memories stay')} private.`,
    revoked_links?.length &&
      `${count(revoked_links.length, 'link was', 'links were')} revoked. Nobody can join by ${revoked_links.length === 1 ? 'it' : 'them'} now.`,
    revoked_links && open === false && 'The room is no longer open to anyone who knows its id.',
    typeof waiting_for === 'string' && `Waiting for ${waiting_for}. ${next ?? ''}`,
    warning,
    ...warnings,
    ...(notice?.split('\n\n') ?? []),
  ].filter((remark): remark is string => typeof remark === 'string' && remark !== '')
}

export const Remarks = ({ of }: { of: object }): JSX.Element => (
  <>
    {remarksOf(of).map(remark => (
      <Notice key={remark} tone="warn">
        <Prose text={remark} />
      </Notice>
    ))}
  </>
)

/** In a dialog, because a toast would be gone before it was read. A result with a link is left to the link's own dialog. */
export function showRemarks(title: string, result: object): void {
  if (remarksOf(result).length > 0 && !('link' in result && result.link)) ask({ title, body: <Remarks of={result} /> })
}
