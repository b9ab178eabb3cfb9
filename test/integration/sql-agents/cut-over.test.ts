import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { importSource } from '../../../operations/imports/import-table.ts';
import { ALPHA_BETA, startProduct } from '../../support/product.ts';
import { addRole, ask, documented, psql } from '../../support/psql.ts';

const product = await startProduct();
const { operator, bob, db, env, create, reaches, events, escalated } = product;
const agent = await addRole(product);
const owner = (script) => psql(env.DATABASE_URL, script);
const importTable = (table, map = '') =>
  importSource(operator.importRows, { url: env.DATABASE_URL, table }, { map: map ? [map] : [], timeZone: 'UTC' });

const NONE_LEFT = [
  { name: 'none is left', type: 'sql_count', query: 'select count(*) from documents where embedding is null', max: 0 },
];
await db.query(`
  create table documents as select n as id, null::vector as embedding from generate_series(1, 40) n;
  create table agent_tasks (
    id serial primary key, title text not null, description text, agent_name text, status text not null,
    verification_status text, acceptance_criteria jsonb not null, last_result text, updated_at timestamptz, cron text, notes text);
  insert into agent_tasks (id, title, description, agent_name, status, acceptance_criteria, cron) values
    (80, 'Embed', 'All of them.', 'rag-agent', 'pending', '${JSON.stringify(NONE_LEFT)}', null),
    (81, 'Yearly', null, 'ada', 'pending', '${JSON.stringify(ALPHA_BETA)}', '@yearly'),
    (82, 'Old', null, 'ada', 'done', '[]', null);
  create function complete_task(task_id integer, result text, agent text) returns void language sql as $$
    update agent_tasks set status = 'done', verification_status = 'pending_review', last_result = result, agent_name = agent
    where id = task_id $$;
  grant all on documents, agent_tasks, agent_tasks_id_seq to ${agent.name}`);
await importTable('agent_tasks');
await owner(documented('database-agents', 'countersign.cut_over'));

const row = async (id) => (await db.query('select * from agent_tasks where id = $1', [id])).rows[0];
const shows = (id, expected) => expect.poll(() => row(id)).toMatchObject(expected);
const update = (id, changes) => agent.run(`update agent_tasks set ${changes} where id = ${id} returning id`);
const complete = (id, result) => agent.run(`select complete_task(${id}, '${result}', 'ada')`);
const isCutOverSound = async () => (await operator.doctor()).checks.find(({ name }) => name === 'cut-over').ok;
let lastId = 100;
async function addTask(spec = {}, status = 'pending') {
  const id = await create({ id: ++lastId, ...spec });
  await shows(id, { status });
  return id;
}

test('an unchanged agent finds task 80, is rejected, finds it again with what to fix, and is verified', async () => {
  const unchanged = documented('database-agents', 'select complete_task(80');
  expect(await agent.run(unchanged)).toBe('80|Embed|All of them.');
  await shows(80, { status: 'pending', verification_status: 'correcting' });
  expect(await operator.get('80')).toMatchObject({ state: 'rejected', correction_task_id: '80.fix-1' });

  expect(await agent.run(unchanged)).toMatch(
    /^80\|Embed\|All of them.\n\nAn earlier attempt.*\n +fail +none is left: .*10/,
  );
  await shows(80, { status: 'done', verification_status: 'verified', description: 'All of them.' });
  expect(await operator.get('80.fix-1')).toMatchObject({ state: 'verified', agent: 'rag-agent', escalations: [] });
});

test("with the manual's complete_task(), a recurring row is pending for each run and its correction", async () => {
  await owner(documented('database-agents', 'rename to').replace('to agents', `to ${agent.name}`));
  await shows(81, { status: 'blocked' });
  await expect(complete(81, 'early')).rejects.toThrow('not_ready: the routine 81 has not fired yet');
  for (const run of [1, 2]) {
    await operator.triggerRoutine('81');
    await shows(81, { status: 'pending', verification_status: null });
    await complete(81, 'nothing');
    await shows(81, { status: 'pending', verification_status: 'correcting' });
    await complete(81, 'alpha beta');
    await shows(81, { status: 'done', verification_status: 'verified' });
    expect(await operator.get(`81.run-${run}.fix-1`)).toMatchObject({ state: 'verified' });
  }
  await expect(complete(81, 'again')).rejects.toThrow('There is no open task 81');
});

test('a row shows what a person is asked, and after a no its agent reads the question and the reason', async () => {
  const id = await addTask({ description: 'Write it.', criteria: [{ type: 'human_review', prompt: 'Is it clear?' }] });
  const described = (pattern) => ({ description: expect.stringMatching(pattern) });
  await complete(id, 'See it.');
  await shows(id, { status: 'done', verification_status: 'pending_review', ...described(/asked: Is it clear\?/) });
  await operator.reject(id, { reason: 'Too vague' });
  await shows(id, { status: 'pending', ...described(/^Write it.\n\nAn earlier.*Is it clear\?.*Too vague/s) });

  await complete(id, 'See it again.');
  await shows(id, described(/^Write it.\n\nNothing failed/));
  await operator.approve(`${id}.fix-1`, { reason: 'Clear now' });
  await shows(id, { verification_status: 'verified', description: 'Write it.' });
});

test('a write that cannot be passed on is an error, also for the owner, and other columns stay writable', async () => {
  const id = await addTask({ agent: 'bob' });
  const refused = {
    [`update agent_tasks set title = 'New', acceptance_criteria = '[]' where id = ${id}`]: 'task amend',
    [`update agent_tasks set status = 'done', verification_status = 'verified' where id = ${id}`]: 'gives a verdict',
    [`update agent_tasks set agent_name = 'ada' where id = ${id}`]: 'task reassign',
    [`update agent_tasks set status = 'cancelled' where id = ${id}`]: 'cannot go from pending to cancelled',
    [`update agent_tasks set status = 'finished' where id = ${id}`]: 'cannot go from pending to finished',
    [`update agent_tasks set status = 'done', agent_name = null where id = ${id}`]: 'name of the agent',
    [`update agent_tasks set status = 'claimed', agent_name = 'ada' where id = ${id}`]: 'is assigned to bob',
    "update agent_tasks set status = 'pending' where id = 82": 'cannot go from done to pending',
    "update agent_tasks set last_result = 'Later' where id = 82": 'its result cannot change',
    "insert into agent_tasks (title, status, acceptance_criteria) values ('T', 'pending', '[]')": 'request_create',
    'delete from agent_tasks': 'task cancel',
    'truncate agent_tasks': 'task cancel',
  };
  for (const [write, advice] of Object.entries(refused)) {
    await expect(agent.run(write), write).rejects.toThrow(advice);
    await expect(db.query(write), write).rejects.toThrow(advice);
  }
  await update(id, `notes = 'Mine'`);
  await bob.complete(id, { result: 'alpha beta' });
  await shows(id, { status: 'done', verification_status: 'verified', last_result: 'alpha beta', notes: 'Mine' });
});

test('updates claim, renew the lease, block and fail', async () => {
  const id = await addTask();
  await update(id, `status = 'claimed', agent_name = 'ada'`);
  await reaches(id, { holder: 'ada' });
  const { lease_expires_at } = await operator.get(id);
  await update(id, `notes = 'Half way'`);
  await expect.poll(async () => (await operator.get(id)).lease_expires_at > lease_expires_at).toBe(true);
  expect(await row(id)).toMatchObject({ status: 'claimed' });
  await expect(update(id, `agent_name = 'bob'`)).rejects.toThrow('already_claimed');

  await update(id, `status = 'blocked', last_result = 'No key'`);
  await reaches(id, { stop_reason: 'No key' });
  await operator.retry(id, { reason: 'Here is one' });
  await shows(id, { status: 'pending', agent_name: null });
  await update(id, `status = 'failed', agent_name = 'bob', last_result = null`);
  await reaches(id, { state: 'failed', agent: 'bob', stop_reason: 'It gave no reason.' });
  expect(await escalated(id)).toEqual(['failed']);
});

test('agents that share a queue with "skip locked" each get their own row, and a correction stays with its agent', async () => {
  const ids = await Promise.all([1, 2, 3, 4].map(() => addTask()));
  const take = (name) => `
    update agent_tasks set status = 'in_progress', agent_name = '${name}' where id = (
      select id from agent_tasks where status = 'pending' and id in (${ids}) order by id limit 1 for update skip locked) returning id`;
  const names = ['ada', 'bob', 'cy', 'di'];
  await Promise.all(names.map((name) => expect.poll(() => agent.run(take(name))).not.toBe('')));
  for (const id of ids) await reaches(id, { state: 'in_progress', holder: (await row(id)).agent_name });

  const { id } = (await db.query(`select id from agent_tasks where agent_name = 'ada' and id in (${ids})`)).rows[0];
  await complete(id, 'alpha');
  await shows(id, { status: 'pending', verification_status: 'correcting', agent_name: 'ada' });
  expect(await update(id, `status = 'in_progress', agent_name = 'bob'`)).toMatch(/^WARNING: +already_claimed/);
  await update(id, `status = 'in_progress'`);
  await complete(id, 'alpha beta');
  await reaches(`${id}`, { state: 'verified', attempts: 2, escalations: [] });
});

test('a row is pending only while an agent can start on it', async () => {
  const first = await addTask();
  const second = await addTask({ depends_on: [first], max_attempts: 1 }, 'blocked');
  await expect(complete(second, 'alpha')).rejects.toThrow(`not_ready: ${second} waits for ${first}`);
  await complete(first, 'alpha beta');
  await shows(second, { status: 'pending' });
  await complete(second, 'alpha');
  await shows(second, { status: 'blocked', verification_status: 'correcting' });

  const guarded = await addTask(
    { criteria: [{ type: 'sql_unchanged', query: 'select id from documents' }] },
    'blocked',
  );
  await expect(update(guarded, `status = 'claimed', agent_name = 'ada'`)).rejects.toThrow('request_claim()');
  await expect(complete(guarded, '')).rejects.toThrow('claim_required');
  await owner(ask(`claim(${guarded}, 'ada')`));
  await agent.run('delete from documents where id = 40');
  await complete(guarded, '');
  await shows(guarded, { status: 'pending', verification_status: 'correcting' });
  await update(guarded, `status = 'in_progress', agent_name = 'ada'`);
  await agent.run('insert into documents values (40)');
  await complete(guarded, '');
  await shows(guarded, { verification_status: 'verified' });

  const abandoned = await addTask({ lease: '1s' });
  await update(abandoned, `status = 'in_progress', agent_name = 'ada'`);
  await shows(abandoned, { status: 'pending', agent_name: null });
  expect(await events(abandoned, 'lease_ended')).toHaveLength(1);
});

test('a locked or refused row holds up neither its task nor other rows, and catches up', async () => {
  const locked = await addTask();
  const session = new pg.Client(agent.url);
  await session.connect();
  onTestFinished(() => session.end());
  await session.query(`begin; select from agent_tasks where id = ${locked} for update`);
  expect(await bob.complete(locked, { result: 'alpha beta' })).toMatchObject({ state: 'verified' });
  await addTask();
  await session.query('commit');
  await shows(locked, { verification_status: 'verified' });

  const open = async () => (await operator.escalations({ reason: 'table_out_of_date' })).items;
  await db.query(`alter table agent_tasks add constraint short_title check (length(title) < 20)`);
  await create({ id: 900, title: 'A title that is far too long' });
  await create({ id: '007' });
  await addTask();
  await expect.poll(open).toMatchObject([{ detail: expect.stringMatching(/^Row 900 .*short_title/) }]);
  await db.query(
    `alter table agent_tasks drop constraint short_title; update countersign.jobs set run_at = now() where kind = 'update_table_row'`,
  );
  await shows(900, { status: 'pending', acceptance_criteria: ALPHA_BETA.map((one) => expect.objectContaining(one)) });
  await expect.poll(open).toEqual([]);
  expect(await row(7)).toBeUndefined();
});

test.for([
  'drop trigger countersign on agent_tasks',
  'drop trigger countersign_truncate on agent_tasks',
  'alter table agent_tasks disable trigger countersign',
])('doctor and the sweep notice "%s"', async (statement) => {
  const reported = async () => {
    await operator.sweep();
    return [!(await isCutOverSound()), (await operator.escalations({ reason: 'table_out_of_date' })).items.length];
  };
  await owner(statement);
  expect(await reported()).toEqual([true, 1]);
  await owner(documented('database-agents', 'countersign.cut_over'));
  expect(await reported()).toEqual([false, 0]);
});

test('a table with names of its own is cut over once nothing would be lost', async () => {
  await owner(documented('database-agents', 'countersign.cut_over'));
  const map = 'owner=agent_name,TODO=pending,Finished=done,checks=acceptance_criteria';
  const cutOver = (pairs) => owner(`select countersign.cut_over('"Ops".jobs', '${pairs}')`);
  const job = (id) =>
    `insert into "Ops".jobs overriding system value values (${id}, 'Job', 'ada', 'TODO', null, '${JSON.stringify(ALPHA_BETA)}');`;
  await db.query(`
    create schema "Ops"; create type "Ops".stage as enum ('TODO', 'Finished', 'On hold');
    create table "Ops".jobs (id bigint generated always as identity primary key, title text, owner text, status "Ops".stage, "lastResult" text, checks json);
    ${job(5001)} grant usage on schema "Ops" to ${agent.name}; grant select, update on "Ops".jobs to ${agent.name}`);
  await importTable('"Ops".jobs', map);
  await expect(cutOver(map)).rejects.toThrow('agent_tasks has been cut over');
  await owner(documented('database-agents', 'drop trigger'));
  await agent.run(`delete from agent_tasks where id = 82`);
  expect(await isCutOverSound()).toBe(true);

  await expect(cutOver('')).rejects.toThrow('has no column agent_name');
  await expect(cutOver('owner=agent_name,todo=pending')).rejects.toThrow('Row 5001 has the status "TODO"');
  await db.query(`${job(5002)} update "Ops".jobs set status = 'Finished' where id = 5001`);
  await expect(cutOver(map)).rejects.toThrow(/Row 5002 has not been imported/);
  await expect(cutOver(map)).rejects.toThrow(/Row 5001 has gone from pending to done since the import/);
  await db.query(`update "Ops".jobs set status = 'TODO'; delete from "Ops".jobs where id = 5002`);
  await expect(cutOver(map)).rejects.toThrow('does not take the status "blocked"');
  await cutOver(`${map},On hold=blocked`);

  const status = (id) => expect.poll(() => agent.run(`select status from "Ops".jobs where id = ${id}`));
  await create({ id: 5003, depends_on: ['5001'] });
  await status(5003).toBe('On hold');
  await agent.run(`update "Ops".jobs set status = 'Finished', "lastResult" = 'nothing' where id = 5001`);
  await status(5001).toBe('TODO');
  await agent.run(`update "Ops".jobs set status = 'Finished', "lastResult" = 'alpha beta' where id = 5001`);
  await reaches('5001.fix-1', { state: 'verified' });
  await status(5003).toBe('TODO');
});
