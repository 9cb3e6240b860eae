import { defineConfig } from 'vitest/config'

/** With these, `npm test` would take over five minutes. `.ci/checks/slow-tests` runs them, with `--mode slow`. */
const SLOW = [
  'test/compatibility/mailbox.test.ts',
  'test/e2e/demo.test.ts',
  'test/features/workflow-properties.test.ts',
  'test/fuzz/mailbox.test.ts',
  'test/locks/cli.test.ts',
  'test/locks/commit-check.test.ts',
  'test/mailbox/schedule.test.ts',
  'test/relay/meeting.test.ts',
  'test/repository/commands.test.ts',
  'test/simulation/workloads/workflows.test.ts',
  'test/store/damage.test.ts',
]

export default defineConfig(({ mode }) => ({
  test: {
    ...(mode === 'slow'
      ? { include: SLOW }
      : { include: ['test/**/*.test.ts'], exclude: [...SLOW, '**/node_modules/**'] }),
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Loading the whole daemon afresh for each file would take longer than the tests.
    isolate: false,
    experimental: { fsModuleCache: true },
    maxWorkers: '100%',
    // Node would parse that file in each of the hundreds of processes that the tests start, and none of them uses TLS.
    env: { NODE_EXTRA_CA_CERTS: '' },
  },
}))
