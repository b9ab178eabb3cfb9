import { expect, test } from 'vitest';
import { needsBaseline, needsWorkspace, traitsOf } from '../../core/task/criteria.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { startProduct } from '../support/product.ts';

const { db } = await startProduct({ worker: false });

test.each([
  { type: 'sql_count', query: 'a', min: 1 },
  { type: 'sql_count', query: 'a', min: 1, max: 2, delta: true },
  { type: 'sql_unchanged', query: 'a' },
  { type: 'result_contains', pattern: 'a', regex: true },
  { type: 'no_error' },
  { type: 'file_exists', path: 'a', fresh: false },
  { type: 'file_exists', path: 'a', contains: 'b', fresh: true },
  { type: 'files_unchanged', paths: ['a'] },
  { type: 'command', run: 'a', output_contains: 'b' },
  { type: 'junit', run: 'a', cwd: 'b', report: 'c' },
  { type: 'http', url: 'http://a', body_contains: 'b' },
  { type: 'json_schema', schema: {}, path: 'a' },
  { type: 'json_schema', schema: { path: 'a', run: 'b' } },
  { type: 'llm_eval', prompt: 'a' },
  { type: 'llm_eval', prompt: 'a', evidence: { files: ['b'] } },
  { type: 'human_review' },
])('%j, stored without traits, is treated like a new one, by the rules and by SQL', async (old) => {
  const stored = BUILT_IN.withTraits(old);
  expect(traitsOf(old)).toEqual(stored.traits);
  const { rows } = await db.query(
    `select countersign.needs_baseline(c), countersign.needs_workspace(c), countersign.reads_only_result(c)
     from jsonb_array_elements($1) c`,
    [JSON.stringify([[old], [stored]])],
  );
  const expected = {
    needs_baseline: needsBaseline(stored),
    needs_workspace: needsWorkspace(stored),
    reads_only_result: stored.traits.reads_only_result ?? false,
  };
  expect(rows).toEqual([expected, expected]);
});
