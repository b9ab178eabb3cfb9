import { expect, test } from 'vitest';
import { readSettings } from '../../../runtime/settings.ts';
import { copiesInLedger } from '../../support/copies.ts';
import { says, startProduct } from '../../support/product.ts';

const product = await startProduct({ configure: () => ({ COUNTERSIGN_RETENTION: '12h' }) });
const { operator, ada, db, env, create, age, events } = product;

async function completed(result, spec) {
  const id = await create(spec);
  await ada.complete(id, { result });
  return id;
}

test('a sweep redacts old finished work in batches, and changes no total or dependency', async () => {
  const rows = Array.from({ length: 60 }, (_, n) => ({ id: `old-${n}`, title: 'expired text', status: 'cancelled' }));
  await operator.importRows({ import_id: 'old', rows });
  const old = await completed('alpha beta, expired text');
  const weak = await completed('expired text', { criteria: [{ type: 'sql_count', query: 'select 1', min: 1 }] });
  const recent = await completed('alpha beta');
  const beingCorrected = await completed('nothing');
  const held = await completed('x', {
    criteria: [says('x'), { type: 'sql_count', query: 'select count(*) from pg_class', min: 1, holds_for: '30d' }],
  });
  const escalated = await create();
  await ada.claim(escalated);
  await ada.fail(escalated, { reason: 'I give up' });
  const dependent = await create({ depends_on: [old] });
  const kept = [beingCorrected, `${beingCorrected}.fix-1`, held, escalated];
  await age(old, weak, ...kept, ...rows.map(({ id }) => id));
  const totals = async () => {
    await db.query('select countersign.recount()');
    const sums = `select name, labels, sum(value) from countersign.counters
      where name in ('finished', 'marked', 'earned', 'claims', 'first_tries', 'submissions') group by 1, 2 order by 1, 2`;
    return (await db.query(sums)).rows;
  };
  const before = await totals();
  expect(before).toContainEqual({ name: 'marked', labels: ['looks_at_nothing'], sum: 1 });

  expect(await operator.sweep()).toMatchObject({ verified: true, retention: { redacted: 62, cause: null } });
  expect(await copiesInLedger(product, 'expired text')).toEqual([]);
  expect(await totals()).toEqual(before);
  expect(await events(old, 'redacted')).toMatchObject([{ actor: null, summary: expect.stringContaining('12 hours') }]);
  for (const id of [recent, ...kept]) expect(await events(id, 'redacted')).toEqual([]);
  expect(await ada.complete(dependent, { result: 'alpha beta' })).toMatchObject({ state: 'verified' });
  expect((await operator.sweep()).retention).toEqual({ redacted: 0, cause: null });
  await expect.poll(() => events(old, 'history_deleted'), { timeout: 80_000 }).toHaveLength(1);
  await expect(product.workflow(old).describe()).rejects.toThrow('not found');
  expect((await product.workflow(recent).describe()).status.name).toBe('COMPLETED');
}, 180_000);

test('it is off by default, and an unclear duration is refused', () => {
  const read = (COUNTERSIGN_RETENTION) => readSettings({ ...env, COUNTERSIGN_RETENTION }).retentionMs;
  expect([undefined, '', 'off', '2d'].map(read)).toEqual([undefined, undefined, undefined, 172_800_000]);
  for (const given of ['90', '6m', '0d', '-1d', 'soon']) expect(() => read(given)).toThrow('COUNTERSIGN_RETENTION');
});
