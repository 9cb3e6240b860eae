import manifest from '../../package.json' with { type: 'json' }

export const VERSION: string = manifest.version

/** Compares two dotted release numbers. */
export const compareVersions = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true })
