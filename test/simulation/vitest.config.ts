import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/simulation/*.check.ts'], testTimeout: 0, disableConsoleIntercept: true },
})
