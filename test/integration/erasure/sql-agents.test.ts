// Redaction of what agents have asked in SQL, and of their own task table.

import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { importSource } from '../../../operations/imports/import-table.ts';
import { saveSqlOutcome } from '../../../store/sql-requests.ts';
import { UPDATING_ROWS } from '../../../store/task-table.ts';
import { copiesInLedger } from '../../support/copies.ts';
import { ALPHA_BETA, startProduct } from '../../support/product.ts';
import { ask, psql } from '../../support/psql.ts';

const product = await startProduct();
const { operator, ada, db, env, create, reaches } = product;
const sql = (script) => psql(env.DATABASE_URL, script);
await db.query(`
  create table agent_tasks (
    id int primary key, title text not null, description text not null default '', agent_name text, status text,
    last_result text, acceptance_criteria jsonb not null, cron text);
  insert into agent_tasks (id, title, status, acceptance_criteria, cron)
  values (1, 'Yearly', 'pending', '${JSON.stringify(ALPHA_BETA)}', '@yearly')`);
await importSource(operator.importRows, { url: env.DATABASE_URL, table: 'agent_tasks' }, { map: [], timeZone: 'UTC' });
await sql(`select countersign.cut_over('agent_tasks')`);

const newPassword = () => `pw${randomBytes(8).toString('hex')}`;
const redact = (id) => operator.redact(id, { reason: 'A password was pasted' });
const row = async (id) => (await db.query('select * from agent_tasks where id = $1', [id])).rows[0];
const shows = (id, expected) => expect.poll(() => row(id)).toMatchObject(expected);
const finish = (id, status, result) =>
  sql(`update agent_tasks set status = '${status}', agent_name = 'ada', last_result = '${result}' where id = ${id}`);

test('answers are gone, and a queued block takes effect without its reason', async () => {
  const password = newPassword();
  const id = await create();
  await ada.complete(id, { result: 'alpha' });
  await sql(ask(`block('${id}', '${password}', 'ada')`));
  await operator.retry(id, { reason: 'Again' });
  const claim = await sql(`select countersign.request_claim('${id}', 'ada')`);
  await sql(`select countersign.wait_for_answer('${claim}')`);
  await db.query(`
    select countersign.request_block('${id}', '${password}', 'ada');
    update countersign.jobs set run_at = 'infinity' where kind = 'sql_request'`);
  expect(await copiesInLedger(product, password)).toEqual(
    expect.arrayContaining(['sql_requests.body', 'sql_requests.outcome']),
  );

  await redact(id);
  expect(await copiesInLedger(product, password)).toEqual([]);
  await expect(sql(`select countersign.wait_for_answer('${claim}')`)).rejects.toThrow('has been redacted');
  await db.query(`update countersign.jobs set run_at = now() where run_at = 'infinity'`);
  await reaches(id, { stop_reason: '[redacted]', holder: null });
}, 120_000);

test('an answer that a worker was about to write during a redaction is gone too', async () => {
  const password = newPassword();
  const id = await create();
  await ada.complete(id, { result: 'alpha' });
  const claim = await sql(`select countersign.request_claim('${id}', 'ada')`);
  await sql(`select countersign.wait_for_answer('${claim}')`);
  await db.query(`update countersign.sql_requests set outcome = null, answered_at = null where id = $1`, [claim]);

  await redact(id);
  const late = { answer: { task: { id, feedback: password } } };
  expect(await saveSqlOutcome(db, { id: claim, key: `api:sql:${claim}` }, late, id)).toBe(true);
  expect(await copiesInLedger(product, password)).toEqual([]);
  await expect(sql(`select countersign.wait_for_answer('${claim}')`)).rejects.toThrow('has been redacted');
});

test('a row without a description loses its feedback, though the column cannot be null', async () => {
  const id = await create({ id: 3 });
  await shows(id, { status: 'pending' });
  await finish(id, 'done', 'alpha');
  await shows(id, { description: expect.stringContaining('An earlier attempt') });
  await finish(id, 'done', 'alpha beta');
  await shows(id, { status: 'done', description: '' });
});

test('a row loses its result, and its terms once the task is final', async () => {
  const password = newPassword();
  const criteria = ALPHA_BETA.map((criterion, index) => ({ ...criterion, name: `${password} ${index}` }));
  const id = await create({ id: 2, title: password, description: password, criteria });
  await shows(id, { status: 'pending' });
  await finish(id, 'done', `nothing but ${password}`);
  await shows(id, { status: 'pending', description: expect.stringContaining('An earlier attempt') });
  await redact(id);
  await shows(id, { status: 'pending', title: password, last_result: '[redacted]' });

  await finish(id, 'failed', password);
  await reaches(`${id}.fix-1`, { state: 'failed' });
  await redact(id);
  await shows(id, { status: 'failed', title: '[redacted]', description: '' });
  expect(JSON.stringify(await row(id))).not.toContain(password);
}, 120_000);

test('a credential that the user wrote in a row is masked in the ledger, and stays in the row', async () => {
  const password = newPassword();
  const description = `Use postgres://app:${password}@db/app`;
  const id = await create({ id: 4, description });
  await shows(id, { status: 'pending' });
  await db.query(`${UPDATING_ROWS}; update agent_tasks set description = '${description}' where id = 4`);
  await finish(id, 'done', 'alpha');
  await shows(id, { description: expect.stringContaining(`${description}\n\nAn earlier attempt`) });
  await finish(id, 'done', `alpha beta ${description}`);
  await reaches(id, { state: 'verified' });
  await shows(id, { status: 'done', description, last_result: `alpha beta ${description}` });
  expect(await copiesInLedger(product, password)).toEqual([]);
});

test("a recurring row loses an earlier run's result, and keeps the routine's terms", async () => {
  await operator.triggerRoutine('1');
  await shows(1, { status: 'pending' });
  await finish(1, 'done', `alpha beta ${newPassword()}`);
  await reaches('1.run-1', { state: 'verified' });
  await operator.triggerRoutine('1');
  await shows(1, { status: 'pending' });
  await redact('1.run-1');
  await shows(1, { status: 'pending', title: 'Yearly', acceptance_criteria: ALPHA_BETA, last_result: '[redacted]' });
});
