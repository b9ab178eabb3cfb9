import { join } from 'node:path';
import { expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, db, workspace, access, reaches } = await startProduct();
const reason = 'on record';
const SUBMITTED = { status: 'done', verification_status: 'pending_review' };

async function importRow(criterion, fields) {
  const row = { id: unique('row'), title: 'A row', agent_name: 'ada', acceptance_criteria: [criterion], ...fields };
  const [outcome] = (await operator.importRows({ import_id: 'starts', rows: [row] })).items;
  return { ...outcome, warnings: withoutProbe(outcome.warnings) };
}

test('work in progress that needs a baseline is claimed again, so that its guard holds', async () => {
  await db.query('create table stock as select 1 as item');
  const guard = { type: 'sql_unchanged', query: 'table stock' };
  const { id, ...outcome } = await importRow(guard, { status: 'in_progress' });
  expect(outcome).toMatchObject({ state: 'pending', warnings: [expect.stringContaining('ada has to claim it again')] });
  await refusal(ada.complete(id, { result: 'done' }), 'claim_required');
  await ada.claim(id);
  await db.query('delete from stock');
  expect((await ada.complete(id, { result: 'done' })).state).toBe('rejected');
});

test('submitted work with no baseline goes to an operator, who is warned of a late one', async () => {
  const { id, ...outcome } = await importRow({ type: 'sql_unchanged', query: 'select 1' }, SUBMITTED);
  expect(outcome).toMatchObject({ state: 'done', warnings: [expect.stringContaining('needs a baseline')] });
  await operator.retry(id, { reason });
  await reaches(id, { verification: { checks: [{ status: 'error', observed: expect.stringContaining('approve') }] } });
  const { warnings } = await operator.amend(id, { reason, rebaseline: true });
  expect(warnings).toEqual([expect.stringContaining('has the work so far in it')]);
});

test("{{started_at}} is the row's own start, and without one there is no verdict", async () => {
  await db.query(`create table loads as select '2020-12-20 09:55Z'::timestamptz as at`);
  const loaded = { type: 'sql_count', query: 'select count(*) from loads where at >= {{started_at}}', min: 1 };
  const row = { title: 'Load', ...SUBMITTED, updated_at: '2020-12-20 10:00', acceptance_criteria: [loaded] };
  const [started, created, neither] = [unique('row'), unique('row'), unique('row')];
  const rows = [
    { id: started, ...row, 'Started At': '20.12.2020 09:50', created_at: '2020-12-20 09:58' },
    { id: created, ...row, created_at: '2020-12-20 09:00' },
    { id: neither, ...row },
  ];
  writeFiles(workspace, { 'rows.json': JSON.stringify(rows) });
  const { stdout } = await countersign(['import', join(workspace, 'rows.json')], {
    env: await access('olga', 'operator'),
  });
  for (const id of [started, created]) await reaches(id, { state: 'verified' });
  expect(stdout).toContain('uses {{started_at}}, which the row does not give');
  expect((await operator.get(neither)).state).toBe('done');
});
