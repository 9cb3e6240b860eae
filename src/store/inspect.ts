import fs from 'node:fs/promises'
import path from 'node:path'
import { codeOf } from '../base/errors.ts'
import { type Condition, markJournal, markTable } from './leveldb-format.ts'

export interface Inspected {
  name: string
  condition: Condition
  /** The file, with its changed parts marked for LevelDB's repair to drop. */
  marked: Buffer
}

/** Checks the files that hold a store's records, and changes none. */
export async function* inspect(folder: string): AsyncGenerator<Inspected> {
  // Not the lock file: closing it would release this process's lock on the store.
  for (const name of (await fs.readdir(folder)).filter(name => /^\d+\.(ldb|log)$/.test(name))) {
    // A daemon that holds the store deletes files as it merges them.
    const marked = await fs
      .readFile(path.join(folder, name))
      .catch(error => (codeOf(error) === 'ENOENT' ? undefined : Promise.reject(error)))
    if (marked) yield { name, condition: name.endsWith('.ldb') ? markTable(marked) : markJournal(marked), marked }
  }
}
