// The process that stored a task, the server and the worker may each have other plug-ins and settings.
import { expect, test } from 'vitest';
import { showChoices } from '../../../operations/choices/offers.ts';
import { refusal, startProduct } from '../../support/product.ts';

const { operator, ada, db, services, create, reaches } = await startProduct({
  configure: () => ({ COUNTERSIGN_MAX_CLAIM: '7d' }),
});

test.each([
  [{ type: 's3_object', key: 'a' }, 'the type s3_object'],
  [{ type: 'no_error', severity: 'warning' }, 'the field severity of no_error'],
])('%j, stored with a plug-in or by a version that this worker lacks, is a plain error', async (criterion, unknown) => {
  const id = await create();
  await db.query('update countersign.tasks set criteria = $2, criteria_revision = 2, revision = 2 where id = $1', [
    id,
    JSON.stringify([{ ...criterion, traits: { expected: 'more' } }]),
  ]);
  await ada.complete((await ada.claim(id)).id, { result: 'done' });
  await reaches(id, {
    attempts_left: 3,
    verification: {
      checks: [{ status: 'error', observed: expect.stringContaining(`does not know ${unknown}; upgrade it`) }],
    },
  });
});

test("the server offers no decision by a limit on claims that is not the workers'", async () => {
  const id = await create({ lease: '30d' });
  await ada.claim(id);
  const heldSince = JSON.stringify({ held_since: new Date(Date.now() - 2 * 86_400_000) });
  await db.query('update countersign.tasks set claim = claim || $2, revision = revision + 1 where id = $1', [
    id,
    heldSince,
  ]);
  const { offers } = await showChoices({ services, caller: { name: 'olga', role: 'operator' } }, id);
  expect(offers.map(({ choice }) => choice)).toEqual(['reassign', 'cancel', 'redact']);
  await refusal(operator.retry(id, { reason: 'Is it stuck?' }), 'wrong_state');
});
