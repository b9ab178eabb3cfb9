import { expect, test } from 'vitest';
import { ALPHA_BETA, says, startProduct } from '../../support/product.ts';

const { operator, ada, bob } = await startProduct();

test("get, check and complete take a routine's id for the same run", async () => {
  const { id } = await operator.createRoutine({ title: 'Yearly', cron: '@yearly', paused: true, criteria: ALPHA_BETA });
  const earlier = await operator.triggerRoutine(id);
  const { claim_id } = await ada.claim(id);
  await operator.updateRoutine(id, { criteria: [says('gamma')] });
  const later = await operator.triggerRoutine(id);

  const result = 'alpha beta';
  expect([(await ada.get(id)).id, (await bob.get(id)).id]).toEqual([earlier.id, later.id]);
  const dryRuns = [ada.check(id, { result }), bob.check(id, { result, claim_id }), bob.check(id, { result })];
  expect((await Promise.all(dryRuns)).map(({ verdict }) => verdict)).toEqual(['PASS', 'PASS', 'FAIL']);
  expect(await ada.complete(id, { result })).toMatchObject({ id: earlier.id, state: 'verified' });
});
