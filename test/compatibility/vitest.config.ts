import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/compatibility/record.check.ts'],
    testTimeout: 120_000,
    experimental: { fsModuleCache: true },
  },
})
