import fs from 'node:fs'
import path from 'node:path'
import { getBOMEncoding } from '@exodus/bytes/encoding.js'
import { z } from 'zod'
import { checkoutFor, Inspection } from '../../anchors/inspection.ts'
import { HOUR } from '../../base/clock.ts'
import { messageOf, RoomdError } from '../../base/errors.ts'
import { resolvePath, writePrivate } from '../../base/files.ts'
import { showSize } from '../../blobs/sizes.ts'
import { sourcePath } from '../../blobs/source-file.ts'
import type { Call } from '../../host/call.ts'
import { KIB, line, roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { credit } from '../../host/origin.ts'
import { nameOf } from '../../host/participants.ts'
import { oneLine, paragraphs, plural, showValue } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import {
  hasValue,
  isStale,
  judge,
  keysUnder,
  SUMMARY_TYPE,
  scopePath,
  standingOf,
  type Version,
  View,
} from '../memory/index.ts'
import { entityPath } from '../paths/index.ts'
import type { Exported } from './block.ts'
import { isImport, prefixOf } from './changes.ts'
import { MAX_FILE_BYTES, nameInRoom, textIn } from './files.ts'

/** A client reads all of such a file into every conversation. */
const MAX_EXPORT_BYTES = 128 * KIB

const INSTRUCTIONS = /\.(md|mdc|markdown|txt)$|^\.\w+rules$/i
/** Cursor does not apply a rule that has no front matter. */
const NEW_CURSOR_RULE = '---\nalwaysApply: true\n---\n'

interface Target {
  real: string
  /** Absent if the file is new. */
  bytes?: Buffer
}

function targetOf({ caller }: Call, given: string): Target {
  const file = resolvePath(caller.cwd ?? '', given)
  const stat = fs.statSync(file, { throwIfNoEntry: false })
  const real = stat
    ? fs.realpathSync.native(file)
    : path.join(fs.realpathSync.native(path.dirname(file)), path.basename(file))
  // A cloned CLAUDE.md may be a link to a shell's profile, where members' text would be run.
  if (!INSTRUCTIONS.test(path.basename(real)) || stat?.isFile() === false)
    throw new RoomdError(
      'unsupported_file',
      `${oneLine(real, 500)} is not a Markdown or rules file. Name one, such as AGENTS.md.`,
    )
  if (stat && stat.size > MAX_FILE_BYTES)
    throw new RoomdError('too_large', `That file is over ${showSize(MAX_FILE_BYTES)}. Export to another.`)
  return { real, bytes: stat && fs.readFileSync(real) }
}

/** Only the room's own keys, never private ones, and not those that the file holds already as its own sections. */
function* keysFor(
  view: View,
  room: Room,
  file: string,
  type?: string,
): Generator<[string, Version & { value: string }]> {
  for (const path of view.paths()) {
    for (const { key, row } of keysUnder(room.state, path)) {
      const { head } = row
      if (!hasValue(head) || head.type === SUMMARY_TYPE || (type !== undefined && head.type !== type)) continue
      if (!key.startsWith(prefixOf(file)) || !isImport(room.state, head)) yield [`${path}#${key}`, head]
    }
  }
}

/** The file's reader cannot ask whether a finding still holds, so one that is stale or has failed is left out. */
async function entriesOf(
  call: Call,
  room: Room,
  keys: ReturnType<typeof keysFor>,
  folder: string,
): Promise<{ entries: Exported[]; left_out: number }> {
  const checkout = checkoutFor(call, folder) ?? checkoutFor(call, call.caller.cwd)
  const inspection = checkout && new Inspection(call.host, checkout, HOUR)
  const entries: Exported[] = []
  let [bytes, left_out] = [0, 0]
  for (const [ref, head] of [...keys]) {
    if (standingOf(room, head).failed || isStale(await judge(call, room, head, inspection))) {
      left_out++
      continue
    }
    const entry = {
      title: `${ref} (by ${credit(nameOf(room, head.author), head.origin)})`,
      text: showValue(JSON.parse(head.value)),
    }
    bytes += Buffer.byteLength(entry.title + entry.text)
    if (bytes > MAX_EXPORT_BYTES)
      throw new RoomdError(
        'too_large',
        `That is over ${showSize(MAX_EXPORT_BYTES)} of memory, too much for a file that every conversation loads. Choose a part with --path or --type.`,
      )
    entries.push(entry)
  }
  return { entries, left_out }
}

/** In the encoding of the old bytes, with their byte-order mark. */
function encodedLike(old: Buffer, text: string): Buffer {
  const encoding = getBOMEncoding(old)
  const bytes = Buffer.from(encoding ? `\ufeff${text}` : text, encoding?.startsWith('utf-16') ? 'utf16le' : 'utf8')
  return encoding === 'utf-16be' ? bytes.swap16() : bytes
}

function save({ real, bytes: old }: Target, bytes: Buffer): void {
  if (old) {
    fs.accessSync(real, fs.constants.W_OK)
    const { mode } = fs.statSync(real)
    // Whole or not at all, since the rest of the file is the person's own work.
    writePrivate(real, bytes)
    fs.chmodSync(real, mode)
  } else fs.writeFileSync(real, bytes, { flag: 'wx' })
}

function onFile<T>(given: string, work: () => T): T {
  try {
    return work()
  } catch (error) {
    if (error instanceof RoomdError) throw error
    throw new RoomdError(
      'invalid_input',
      `Cannot export to ${oneLine(given, 500)}: ${messageOf(error)}. Check the path and its permissions.`,
    )
  }
}

export const memoryExport = defineLocal({
  name: 'memory_export',
  description: "Keeps one marked block of a Markdown file current with a room's memory, and leaves the rest as it is.",
  effect: 'write',
  input: z.object({
    file: sourcePath,
    room_id: roomId,
    entity_path: entityPath.optional().describe('Only this path, and those beneath it.'),
    memory_type: line(64).optional().describe('Only keys of this type, such as decision.'),
  }),
  output: z.object({
    file: z.string(),
    exported: z.number(),
    left_out: z.number().describe('Findings that are stale or have failed.'),
    changed: z.boolean(),
  }),
  cli: {
    commands: ['memory export'],
    summary: "Write a room's memory into a block of AGENTS.md, or of another Markdown file",
    args: ['file'],
    flags: { entity_path: 'path', memory_type: 'type' },
    examples: ['memory export AGENTS.md', 'memory export CLAUDE.md --type decision'],
  },
  async run(call, { file, room_id, entity_path, memory_type }) {
    const { withBlock } = await import('./block.ts')
    const room = call.room(room_id)
    const { real } = onFile(file, () => targetOf(call, file))
    const view = new View(call, scopePath(call.host, entity_path), room)
    const keys = keysFor(view, room, nameInRoom(call, room, real), memory_type)
    const { entries, left_out } = await entriesOf(call, room, keys, path.dirname(real))
    // Again, since the person may have saved it while git was being asked.
    const target = onFile(file, () => targetOf(call, file))
    const old = target.bytes ?? Buffer.from(/\.mdc$/i.test(target.real) ? NEW_CURSOR_RULE : '')
    const bytes = encodedLike(old, withBlock(textIn(old, file), entries, file))
    const changed = !bytes.equals(old)
    if (changed) onFile(file, () => save(target, bytes))
    return { file: target.real, exported: entries.length, left_out, changed }
  },
  show: ({ file, exported, left_out, changed }) =>
    paragraphs(
      changed
        ? `Wrote ${plural(exported, 'key')} to ${file}. Read them before you commit: they are your members' words.`
        : `${file} is up to date, with ${plural(exported, 'key')}.`,
      left_out > 0 &&
        `Left out ${plural(left_out, 'finding')}, as stale or failed. "roomd memory stale" lists the stale.`,
    ),
})
