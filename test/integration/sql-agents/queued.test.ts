// What agents ask and write in SQL while no worker polls for it.
import { expect, test } from 'vitest';
import { importSource } from '../../../operations/imports/import-table.ts';
import { ALPHA_BETA, refusal, startProduct } from '../../support/product.ts';
import { psql } from '../../support/psql.ts';

const { operator, bob, db, env, create, reaches, events, escalated, addWorker } = await startProduct({ worker: false });
const sql = (script) => psql(env.DATABASE_URL, script);

test('an old claim is dropped, and all else takes effect in order once a worker runs', async () => {
  await db.query(`
    create table agent_tasks (id int primary key, title text, agent_name text, status text, last_result text, acceptance_criteria jsonb);
    insert into agent_tasks select n, 'Task', null, 'pending', null, '${JSON.stringify(ALPHA_BETA)}' from generate_series(1, 3) n`);
  await importSource(
    operator.importRows,
    { url: env.DATABASE_URL, table: 'agent_tasks' },
    { map: [], timeZone: 'UTC' },
  );
  await sql(`select countersign.cut_over('agent_tasks')`);
  const id = await create();
  const claim = await sql(`select countersign.request_claim('${id}', 'ada')`);
  await sql(
    `select countersign.request_create('${JSON.stringify({ id: 'late', title: 'T', criteria: ALPHA_BETA })}', 'p')`,
  );
  await expect(sql(`select countersign.wait_for_answer('${claim}', '100 ms')`)).rejects.toThrow(
    'unavailable: no answer yet',
  );

  await sql(`
    update agent_tasks set status = 'in_progress', agent_name = 'ada';
    update agent_tasks set status = 'done', last_result = 'alpha beta' where id = 1`);
  const began = Date.now();
  await expect(sql(`select countersign.complete_task(2, 'alpha', 'bob')`)).rejects.toThrow(
    'already_claimed: 2 is held by ada',
  );
  // The claims of 2 and 3 are held back, so that others reach those tasks first.
  await db.query(`update countersign.sql_requests set at = at - interval '2 minutes';
    update countersign.jobs set run_at = 'infinity' where queue in ('sql_request:2', 'sql_request:3')`);
  await addWorker();

  await expect(sql(`select countersign.wait_for_answer('${claim}')`)).rejects.toThrow('unavailable: No worker took');
  expect(await operator.get(id)).toMatchObject({ state: 'pending' });
  await expect.poll(() => operator.get('late').catch(() => null)).toMatchObject({ state: 'pending' });
  await reaches('1', { state: 'verified', agent: 'ada', escalations: [] });
  const task = await operator.get('1');
  expect(Date.parse(task.started_at)).toBeGreaterThan(Date.parse(task.created_at));
  expect(Date.parse(task.started_at)).toBeLessThanOrEqual(began);

  await refusal(bob.claim('2'), 'already_claimed', 'held by ada');
  await operator.cancel('3', { reason: 'Not needed' });
  await db.query(`update countersign.jobs set run_at = now() where run_at = 'infinity'`);
  await reaches('2', { state: 'in_progress', holder: 'ada' });
  expect(await events('2', 'claimed')).toHaveLength(1);
  await expect.poll(() => escalated('3')).toEqual(['write_refused']);
  await expect.poll(() => sql('select status from agent_tasks order by id')).toBe('done\nin_progress\ncancelled');
});
