import { buildManifest } from '../daemon/describe.ts'
import { commandReference, toolReference } from './reference.ts'

export { declarations } from './declarations.ts'

/** What the build makes from the definitions. */
export function generate(): { manifest: string; docs: Record<string, string> } {
  const manifest = buildManifest()
  return {
    manifest: JSON.stringify(manifest),
    docs: { 'tools.md': toolReference(manifest), 'commands.md': commandReference(manifest) },
  }
}
