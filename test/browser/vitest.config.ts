import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/browser/*.check.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The source and the built daemon are loaded once, and the latter as it is.
    isolate: false,
    maxWorkers: 1,
    experimental: { fsModuleCache: true },
    server: { deps: { external: [/\/dist\//] } },
    // The source and the built daemon each have a Yjs, and no document passes between them.
    onConsoleLog: text => !text.startsWith('Yjs was already imported'),
    env: { NODE_EXTRA_CA_CERTS: '' },
  },
})
