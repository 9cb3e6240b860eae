import type { Part } from '../extracted.ts'

/** What the reader of one format gives. */
export interface Reading {
  paged: boolean
  parts: Part[]
  headings: string[]
}

export type OnPage = (done: number, total: number) => void

/** A fault of the file's. The message says what a person can do about it. */
export class Unreadable extends Error {}

export const damaged = (format: string): Unreadable =>
  new Unreadable(`This ${format} is damaged or cut short. Download or export it again, and add the new copy.`)

export const needsPassword = (format: string): Unreadable =>
  new Unreadable(`This ${format} needs a password. Open it, save a copy without one, and add that.`)
