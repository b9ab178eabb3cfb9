import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    globalSetup: 'test/support/backends.ts',
    // Generous, since these only end a test that hangs. No test asserts a speed.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 45_000, interval: 50 } },
    // Much of the time goes on waiting for leases and deadlines, so more files run at once than there may be cores.
    maxWorkers: 3,
  },
});
