import { expect, test } from 'vitest';
import { violations } from '../../scripts/import-rules.ts';

test.each([
  ['core/task/task.ts', `import type { A } from '../../store/tasks.ts'`, false],
  ['core/contract/a.ts', `import type { A } from '../task/task.ts'`, false],
  ['core/rules/a.ts', `import { a } from '../task/task.ts'`, true],
  ['workflows/task.ts', `import type { A } from '../activities/checks.ts'`, true],
  ['workflows/task.ts', `import { type A } from '../activities/checks.ts'`, false],
  ['activities/checks.ts', `import { a } from '../store/tasks.ts'`, true],
  ['criteria/a.ts', `import { a } from '../store/tasks.ts'`, false],
  ['criteria/a.ts', `import { a } from '@temporalio/activity'`, false],
  ['server/app.ts', `export * from '../store/tasks.ts'`, false],
  ['server/app.ts', `await import('../store/tasks.ts')`, false],
  ['client/client.ts', `import { a } from '../core/errors.ts'`, false],
  ['unplanned/x.ts', `import { a } from '../core/errors.ts'`, false],
])('in %s, `%s` is allowed: %s', (file, source, allowed) => {
  expect(violations({ [file]: source })).toHaveLength(allowed ? 0 : 1);
});

test('a circle is named, also one of types', () => {
  const sources = { 'store/a.ts': `import { b } from './b.ts'`, 'store/b.ts': `import type { A } from './a.ts'` };
  expect(violations(sources)).toEqual(['a circle: store/a.ts → store/b.ts → store/a.ts']);
});

test.each([
  ['workflows/task.ts', `import { a } from '../core/contract/a.ts'`, 1],
  ['workflows/task.ts', `import type { A } from '../core/contract/a.ts'`, 0],
  ['cli/main.ts', `import { a } from '../core/contract/a.ts'`, 1],
  ['cli/main.ts', `await import('../core/contract/a.ts')`, 0],
])('in %s, `%s` loads %i forbidden packages through another file', (file, source, count) => {
  expect(violations({ [file]: source, 'core/contract/a.ts': `import { z } from 'zod'` })).toHaveLength(count);
});
