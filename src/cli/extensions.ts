import type { Extension } from './extension.ts'

/** Their steps run in this order. */
export const EXTENSIONS: readonly Extension[] = [
  //
]
