import { defineConfig } from 'vitest/config';

/** `npm test` runs every test that needs only Node. These suites need other programs. */
const SUITES: Record<string, string> = {
  'agent-tests': 'test/compat/agents',
  'browser-tests': 'test/browser',
  'example-tests': 'test/stack/examples',
  'locale-tests': 'test/compat/locales',
  'model-tests': 'test/compat/models',
  'openapi-tests': 'test/compat/openapi',
  'postgres-tests': 'test/compat/postgres',
  'project-tests': 'test/compat/projects',
  'python-tests': 'test/stack/python',
  'runner-tests': 'test/compat/runners',
  'upgrade-tests': 'test/compat/releases',
};

export default defineConfig(({ mode }) => ({
  test: {
    include: [`${SUITES[mode] ?? 'test/{unit,compat,stack,integration/*}'}/*.test.ts`],
    globalSetup: 'test/support/backends.ts',
    // Generous, since these only end a test that hangs. No test asserts a speed.
    testTimeout: mode === 'agent-tests' ? 300_000 : 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 45_000, interval: 100 } },
    // Much of the time goes on waiting for leases and deadlines, so more files run at once than there may be cores.
    maxWorkers: 3,
    // Loading Temporal anew for each file would take a third of the run. Files share nothing but code.
    isolate: false,
  },
}));
