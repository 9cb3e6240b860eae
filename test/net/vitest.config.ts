import { defineConfig } from 'vitest/config'

export default defineConfig({ test: { include: ['test/net/*.check.ts'], testTimeout: 120_000, maxWorkers: 2 } })
