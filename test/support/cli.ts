import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** Whatever the developer's shell names, a test must not reach it. Extra certificates only slow each start. */
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(DATABASE_URL|TEMPORAL_|OTEL_|LANGFUSE_|TRACEPARENT|NODE_EXTRA_CA_CERTS|COUNTERSIGN_(?!CACHE_DIR|SANDBOX$))/.test(
        name,
      ),
  ),
);

export function node(args, { env, ...options } = {}) {
  return execa(process.execPath, args, { reject: false, extendEnv: false, env: { ...CLEAN_ENV, ...env }, ...options });
}

/** The built command, as a user runs it. */
export function countersign(args, options) {
  return node([`${PROJECT}dist/cli/main.js`, ...args], options);
}
