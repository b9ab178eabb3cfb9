import { expect, test } from 'vitest';
import { briefing, statusMessage } from '../../../core/task/briefing.ts';
import { startProduct } from '../../support/product.ts';

const { operator, ada, create } = await startProduct();
const holdsAlready = [{ type: 'sql_count', query: 'select 0', max: 0 }];

test('with allow_no_work, checks that passed before the work are no weakness', async () => {
  const routine = await operator.createRoutine({
    title: 'Tidy',
    cron: '@yearly',
    allow_no_work: true,
    criteria: holdsAlready,
  });
  const allowed = [
    await create({ criteria: holdsAlready, allow_no_work: true }),
    (await operator.triggerRoutine(routine.id)).id,
  ];
  const plain = await create({ criteria: holdsAlready });
  const flagged = async () =>
    (await operator.audit()).findings.find(({ kind }) => kind === 'passed_before_work').task_ids;
  await ada.claim(plain);
  for (const id of allowed) expect(briefing(await ada.claim(id))).toContain('nothing to do');
  expect(await flagged()).toEqual([plain]);

  expect(statusMessage(await ada.complete(plain, { result: 'Nothing to do' }))).toContain('before any work');
  for (const id of allowed) {
    const task = await ada.complete(id, { result: 'Nothing to do' });
    expect(task).toMatchObject({ baseline: { passed_before_work: true }, verification: { passed_before_work: false } });
    expect(statusMessage(task)).toBe(`${id} is verified.`);
  }
  expect(await flagged()).toEqual([plain]);
});

test('it excuses no check that fails', async () => {
  const id = await create({ allow_no_work: true, criteria: [{ type: 'sql_count', query: 'select 1', max: 0 }] });
  expect((await ada.complete(id, { result: 'Nothing to do' })).state).toBe('rejected');
});
