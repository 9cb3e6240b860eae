import { defineConfig } from 'vitest/config'

// The schedules are in two files so that two cores share them.
export default defineConfig({ test: { include: ['test/locks/*.check.ts'], testTimeout: 900_000, maxWorkers: 2 } })
