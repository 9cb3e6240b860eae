import { setImmediate as turn } from 'node:timers/promises'
import { RoomdError } from '../base/errors.ts'
import { either, words } from '../base/wording.ts'
import type { Call, Shared } from '../host/call.ts'
import { defineFeature } from '../host/feature.ts'
import { secretByName } from './file-names.ts'
import { mayHoldSecret, secretByContext, secretByShape } from './patterns.ts'
import { withoutStockLogins } from './placeholders.ts'

/** A long text is read in pieces, with other calls served in between. They overlap by more than a secret's length. */
const PIECE = 64 * 1024
const OVERLAP = 8 * 1024

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\n', t: '\t' }

/** JSON's `\n` would glue a letter to the front of a token, which then looks like the end of a word. */
const unescaped = (text: string): string => text.replace(/\\{1,8}([nrt"/])/g, (_, letter) => ESCAPES[letter] ?? letter)

async function secretInText(text: string): Promise<string | undefined> {
  for (let start = 0; start < text.length; start += PIECE) {
    if (start > 0) await turn()
    const raw = text.slice(start, start + PIECE + OVERLAP)
    if (!mayHoldSecret(raw)) continue
    const piece = withoutStockLogins(unescaped(raw))
    const kind = secretByShape(piece) ?? (await (await import('./scanner.ts')).scan(piece)) ?? secretByContext(piece)
    if (kind) return kind
  }
  return undefined
}

const isPersonAtTerminal = ({ byPerson, caller }: Call): boolean => byPerson && caller.via === 'cli'
const isOverridden = (call: Call): boolean => call.caller.allowSecrets === true && isPersonAtTerminal(call)

/** The kind of secret that the guard would refuse this for. For a caller that leaves one thing out and shares the rest. */
export async function secretIn(call: Call, { fileName, text = '' }: Shared): Promise<string | undefined> {
  if (isOverridden(call)) return undefined
  return (fileName === undefined ? undefined : secretByName(fileName)) ?? secretInText(text)
}

async function refuseSecret(call: Call, shared: Shared): Promise<void> {
  const kind = await secretIn(call, shared)
  if (kind === undefined) return
  const byName = shared.fileName !== undefined && secretByName(shared.fileName) !== undefined
  const cause = byName
    ? `its file name is that of a secret (${kind}). Share a copy that holds no secret, under another name`
    : `it seems to hold a secret (${kind}). Take that out, or say where it is kept instead`
  const appeal = isPersonAtTerminal(call)
    ? either('To share it all the same, add --allow-secrets.')
    : either(
        'Do not disguise it: if it must be shared, only a person can do that, at the command line and without --name.',
        'If it must be shared all the same, that can be done only at the command line.',
      )
  throw new RoomdError('credential_refused', words`This ${shared.what} was not shared: ${cause}. ${appeal}`, {
    kind,
    found_by: byName ? 'file_name' : 'content',
  })
}

export const secrets = defineFeature({
  screen(call, shared) {
    const { fileName, text = '' } = shared
    const plain = fileName === undefined && text.length <= PIECE && !mayHoldSecret(text)
    return plain ? undefined : refuseSecret(call, shared)
  },
})
