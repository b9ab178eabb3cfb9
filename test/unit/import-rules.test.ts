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

test('sibling folders may not import each other, at any depth and through any files', () => {
  const sources = {
    'cli/a/one.ts': `import { b } from '../b/deep/one.ts'`,
    'cli/b/two.ts': `await import('../c/one.ts')`,
    'cli/c/two.ts': `import type { A } from '../a/two.ts'`,
  };
  expect(violations(sources)).toEqual([
    'a circle of folders: cli/a/one.ts imports cli/b/deep/one.ts, and cli/b/two.ts imports cli/c/one.ts, and cli/c/two.ts imports cli/a/two.ts',
  ]);
  expect(violations({ ...sources, 'cli/c/two.ts': '' })).toEqual([]);

  const nested = {
    'cli/a/x/one.ts': `import { y } from '../y/one.ts'`,
    'cli/a/y/two.ts': `import { x } from '../x/two.ts'`,
  };
  expect(violations(nested)).toHaveLength(1);
});

test('a file beside the folders may both import from them and be imported by them', () => {
  const sources = {
    'cli/shared.ts': `import { a } from './a/one.ts'`,
    'cli/a/two.ts': `import { b } from '../shared.ts'`,
  };
  expect(violations(sources)).toEqual([]);
});

test.each([
  ['workflows/task.ts', `import { a } from '../core/contract/a.ts'`, 1],
  ['workflows/task.ts', `import type { A } from '../core/contract/a.ts'`, 0],
  ['cli/main.ts', `import { a } from '../core/contract/a.ts'`, 1],
  ['cli/main.ts', `await import('../core/contract/a.ts')`, 0],
])('in %s, `%s` loads %i forbidden packages through another file', (file, source, count) => {
  expect(violations({ [file]: source, 'core/contract/a.ts': `import { z } from 'zod'` })).toHaveLength(count);
});
