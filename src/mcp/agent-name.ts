import path from 'node:path'

/** The client's name and the folder's, leaving room for the number that tells two windows apart. */
export const defaultAgentName = (client: string, folder: string): string =>
  `${client}-${path.basename(folder)}`
    .replace(/[^\p{L}\p{N}._]+/gu, '-')
    .slice(0, 56)
    .toWellFormed()
    .replace(/^-|-$/g, '') || 'agent'
