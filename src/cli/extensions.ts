import type { Extension } from './extension.ts'
import { residentFlags } from './resident-flags.ts'

/** Their steps run in this order. */
export const EXTENSIONS: readonly Extension[] = [
  residentFlags, //
]
