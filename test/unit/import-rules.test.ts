import { expect, test } from 'vitest';
import { violations } from '../../scripts/import-rules.ts';

test.each([
  ['core/task.ts', `import type { A } from '../../store/tasks.ts'`, false],
  ['workflows/task.ts', `import type { A } from '../../activities/checks.ts'`, true],
  ['workflows/task.ts', `import { type A } from '../../activities/checks.ts'`, false],
  ['workflows/task.ts', `import { a } from '../../core/contract/criteria.ts'`, false],
  ['activities/checks.ts', `import { a } from '../../store/tasks.ts'`, true],
  ['activities/criteria/x.ts', `import { a } from '../../store/tasks.ts'`, false],
  ['server/app.ts', `export * from '../../store/tasks.ts'`, false],
  ['server/app.ts', `await import('../../store/tasks.ts')`, false],
  ['client/client.ts', `import { a } from '../../core/errors.ts'`, false],
  ['cli/main.ts', `import { a } from './dev/run.ts'`, false],
  ['cli/main.ts', `await import('./dev/run.ts')`, true],
  ['unplanned/x.ts', `import { a } from '../../core/errors.ts'`, false],
])('the import check: in %s, `%s` is allowed: %s', (file, source, allowed) => {
  expect(violations(file, source)).toHaveLength(allowed ? 0 : 1);
});
