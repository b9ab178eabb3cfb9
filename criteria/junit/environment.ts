import { randomUUID } from 'node:crypto';
import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** jest-junit loads this file. */
export const JEST_STATUS = fileURLToPath(new URL('jest-status.cjs', import.meta.url));

/** Adds the variables that make runners report what their defaults leave out. None changes the name of a test. */
export function runnerEnvironment(env: Record<string, string>): Record<string, string> {
  return {
    ...env,
    // Otherwise one file that fails to import would keep every other test out of the baseline.
    PYTEST_ADDOPTS: `${env.PYTEST_ADDOPTS ?? ''} --continue-on-collection-errors`,
    // Go caches test results by GODEBUG, so vary it. Setting GOFLAGS would hide the flags of `go env -w`.
    GODEBUG: [env.GODEBUG, `countersignrun=${randomUUID()}`].filter(Boolean).join(','),
    JEST_JUNIT_REPORT_TEST_SUITE_ERRORS: 'true',
    JEST_JUNIT_ADD_FILE_ATTRIBUTE: 'true',
    JEST_JUNIT_TEST_CASE_PROPERTIES_DIR: dirname(JEST_STATUS),
    JEST_JUNIT_TEST_CASE_PROPERTIES_JSON_FILE: basename(JEST_STATUS),
  };
}
