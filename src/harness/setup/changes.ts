import { isUtf8 } from 'node:buffer'
import fs from 'node:fs'
import path from 'node:path'
import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import { structuredPatch } from 'diff'
import { codeOf, messageOf, RoomdError } from '../../base/errors.ts'
import { writePrivate } from '../../base/files.ts'
import { Unfit } from './json-file.ts'

/** What should become of one file. Undefined, coming or going, is a file that is not there. */
export interface Edit {
  file: string
  /** The file is all roomd's, so its lines are not worth showing. */
  own?: boolean
  apply(text: string | undefined): string | undefined
}

export interface Change {
  file: string
  action: 'create' | 'update' | 'delete'
  /** The lines that go and come. Neighbouring ones are left out: they may hold other servers' keys. */
  diff: string
  text?: string
}

function read(file: string): string | undefined {
  if (!fs.existsSync(file)) return undefined
  const bytes = fs.readFileSync(file)
  const text = legacyHookDecode(bytes)
  if (text.includes('\ufffd') && !isUtf8(bytes)) throw new Unfit('it is not saved as UTF-8')
  return text
}

function changeOf({ file, own, apply }: Edit): Change[] {
  const before = read(file)
  const text = apply(before)
  if (text === before) return []
  const hunks = own ? [] : structuredPatch('', '', before ?? '', text ?? '', '', '', { context: 0 }).hunks
  const lines = hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines.map(line => line.trimEnd())])
  const action = before === undefined ? 'create' : text === undefined ? 'delete' : 'update'
  return [{ file, action, diff: lines.join('\n'), text }]
}

/** Reads every file before any is written, so that one which cannot be edited stops the whole. */
export const planChanges = (edits: readonly Edit[]): Change[] =>
  edits.flatMap(edit => {
    try {
      return changeOf(edit)
    } catch (error) {
      if (!(error instanceof Unfit) && !codeOf(error)) throw error
      throw new RoomdError(
        'invalid_input',
        `Cannot edit ${edit.file}: ${messageOf(error)}. Nothing was changed. Correct that, then run this again.`,
      )
    }
  })

/** A file keeps its permissions, and one that is a link into a folder of dotfiles stays one. */
export function makeChanges(changes: readonly Change[]): void {
  for (const { file, action, text } of changes) {
    if (text === undefined) {
      fs.rmSync(file)
      if (fs.readdirSync(path.dirname(file)).length === 0 && !fs.lstatSync(path.dirname(file)).isSymbolicLink())
        fs.rmdirSync(path.dirname(file))
    } else if (action === 'create') writePrivate(file, text)
    else {
      const { mode } = fs.statSync(file)
      writePrivate(fs.realpathSync(file), text)
      fs.chmodSync(file, mode)
    }
  }
}
