import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { track } from '../../../operations/journal/track.ts';
import { ALPHA_BETA, startProduct, unique } from '../../support/product.ts';
import { addRole, ask, documented } from '../../support/psql.ts';

const product = await startProduct();
const { operator, bob, db, env, create, reaches, events, escalated } = product;
const [agent, planner, stranger] = [await addRole(product), await addRole(product), await addRole(product)];
await db.query(`
  create table documents as select n as id, 'text' as body, null::vector as embedding from generate_series(1, 40) n;
  create table notes (id int primary key);
  grant select, insert, update on documents, notes to ${agent.name};
  ${documented('database-agents', 'grant execute').replace('to agents', `to ${agent.name}`)}
  ${documented('database-agents', 'to planners').replace('planners', planner.name)}`);

const done = (id, result, name = 'ada') => `select countersign.complete_task('${id}', '${result}', '${name}');\n`;
const verdict = (id, timeout = '1 minute') =>
  `select id, verification_status, next_task from countersign.wait_for_verdict('${id}', '${timeout}');\n`;
const current = (id) => stranger.run(`select countersign.current_task('${id}')`);

test("the guide's agent takes a task with a baseline, is rejected, and does the correction", async () => {
  await operator.create(parse(documented('database-agents', 'id: embed-documents')));
  const [next, work, correct] = ['request_next(', 'wait_for_verdict(', 'current_task('].map((words) =>
    documented('database-agents', words),
  );
  const printed = await agent.run([next, work, correct, work].join('\n'));
  expect(printed.split('\n').filter(Boolean)).toEqual([
    expect.stringMatching(/^embed-documents\|rejected\|.*none is left.*\|embed-documents\.fix-1$/),
    expect.stringMatching(/^none is left\|.*\|10/),
    'embed-documents.fix-1|verified|[]|',
  ]);
  expect(await events('embed-documents', 'baseline_taken')).toHaveLength(1);
  expect(await agent.run(ask(`next('rag-agent', '{"only_assigned": true}')`, 'count(*)'))).toBe('0');
});

test("the manual's claim, heartbeat, block and create work, with integer ids", async () => {
  await create({ id: 80 });
  const printed = await agent.run(documented('database-agents', 'request_heartbeat(80'));
  expect(printed).toMatch(/^80\|in_progress\|Task 80: A task.*\n\d{4}-.*Z\npending$/s);
  expect(await operator.get('80')).toMatchObject({ stop_reason: 'The API key has expired', holder: null });
  expect(await escalated('80')).toEqual(['blocked']);

  for (const _repeat of [1, 2])
    expect(await planner.run(documented('database-agents', "request_create('"))).toMatch(
      /^200\|\["the cheat do_nothing passes/,
    );
  expect(await events('200', 'created')).toMatchObject([{ actor: 'planner' }]);
  await agent.run(ask(`claim(200, 'rag-agent')`) + ask(`fail(200, 'No way', 'rag-agent')`));
  expect(await operator.get('200')).toMatchObject({ state: 'failed', stop_reason: 'No way' });
});

test('a claim labels its session, so two agents in one table are each judged on their own changes', async () => {
  await track(env.DATABASE_URL, { tables: ['notes'] });
  const inserts = (row) => [
    { type: 'sql_changes', tables: ['notes'], expect: [{ table: 'notes', change: 'insert', where: `id = ${row}` }] },
  ];
  const [first, second, third] = await Promise.all([1, 2, 3].map((row) => create({ criteria: inserts(row) })));
  await bob.claim(second);
  await agent.run(`${ask(`claim('${first}', 'ada')`)} insert into notes values (1);`);
  await db.query(`begin; set local countersign.task = '${second}'; insert into notes values (2); commit`);
  expect(await bob.complete(second, { result: '' })).toMatchObject({ state: 'verified' });
  expect(await agent.run(done(first, '') + verdict(first))).toBe(`${first}|verified|`);

  const unlabelled = ask(`claim('${third}', 'ada')`).replace(`:'request')`, `:'request', label => false)`);
  expect(await agent.run(`${unlabelled} select current_setting('countersign.task', true) is null`)).toBe(`${third}\nt`);
});

test('working and creating are separate grants, and a role without either can do nothing', async () => {
  const work = [`next('a')`, `claim(1, 'a')`, `heartbeat(1, 'a')`, `block(1, 'r', 'a')`, `fail(1, 'r', 'a')`];
  const forbidden = [
    ...work.map((call) => [planner, `request_${call}`]),
    [agent, `request_create('{}', 'a')`],
    [agent, `queue_request('create', 'a', null, '{}')`],
    [agent, `cut_over('notes')`],
    [stranger, 'feedback(80)'],
    [stranger, 'wait_for_verdict(80)'],
  ];
  for (const [role, call] of forbidden)
    await expect(role.run(`select countersign.${call}`), call).rejects.toThrow('permission denied');
});

test("an id of the caller's own type is read without running the caller's cast", async () => {
  const id = await create();
  const script = `
    create type pg_temp.own_id as enum ('${id}');
    create function pg_temp.as_text(pg_temp.own_id) returns text language sql return 'ghost';
    create cast (pg_temp.own_id as text) with function pg_temp.as_text;
    ${ask(`claim('${id}'::pg_temp.own_id, 'ada')`)}`;
  expect(await agent.run(script)).toBe(id);
});

test("a refusal has the API's code and words", async () => {
  const [held, assigned] = [await create(), await create({ agent: 'bob' })];
  await bob.claim(held);
  const noTable = await create({ criteria: [{ type: 'sql_unchanged', query: 'select * from absent' }] });
  const spec = (fields) => `create('${JSON.stringify({ title: 'T', criteria: ALPHA_BETA, ...fields })}', 'p')`;
  const cases = [
    [agent, `claim('${held}', 'ada')`, `already_claimed: ${held} is held by bob`],
    [agent, `claim('${assigned}', 'ada')`, 'forbidden: '],
    [agent, `claim('ghost', 'ada')`, 'not_found: '],
    [agent, `claim('${noTable}', 'ada')`, 'No baseline of'],
    [agent, `heartbeat('${held}', 'bob', 'an old claim')`, 'stale_claim: '],
    [agent, `block('${held}', null, 'bob')`, 'invalid: reason: is required'],
    [agent, `next('ada', '{"only_asigned": true}')`, 'the nearest valid one is "only_assigned"'],
    [agent, `next('(countersign)')`, 'invalid: a name has'],
    [agent, `claim(null, 'ada')`, 'invalid: the first argument'],
    [agent, `next('ada', '[]')`, 'must be a JSON object'],
    [planner, spec({ criteria: [] }), 'invalid: criteria'],
    [planner, spec({ criteria: [{ type: 'sql_count', query: 'selec 1', max: 0 }] }), 'invalid: criteria[0].query'],
    [planner, spec({ id: held, title: 'Another' }), 'already_exists: '],
    [planner, spec({ description: 'x'.repeat(300_000) }), 'too_large: '],
  ];
  for (const [role, request, message] of cases) await expect(role.run(ask(request))).rejects.toThrow(message);
  await operator.cancel(noTable, { reason: 'x' });
});

test('a wait that could never end raises at once, and the request rolls back with it', async () => {
  const id = await create();
  await expect(agent.run(`begin; ${ask(`claim('${id}', 'ada')`)}`)).rejects.toThrow('invalid: commit first');
  await expect(agent.run(`begin; ${done(id, 'alpha')} ${verdict(id)}`)).rejects.toThrow('invalid: commit first');
  await expect(agent.run('select countersign.wait_for_answer(gen_random_uuid())')).rejects.toThrow('not_found');
  await expect(agent.run(verdict('ghost'))).rejects.toThrow('not_found');
  expect(await operator.get(id)).toMatchObject({ state: 'pending', attempts: 0 });

  const slow = await create({ criteria: [{ type: 'sql_count', query: 'select 0', min: 1, within: '1h' }] });
  expect(await agent.run(done(slow, '') + verdict(slow, '1 second'))).toBe(`${slow}|pending_review|`);
  await expect(agent.run(`begin isolation level repeatable read; ${verdict(slow)}`)).rejects.toThrow('read committed');
  await operator.cancel(slow, { reason: 'x' });
});

test('a verdict names a next task only if an agent can go on', async () => {
  const cases = [
    [{}, 'alpha', 'correcting|$id'],
    [{ max_attempts: 1 }, 'alpha', 'correcting|'],
    [{ redo: 'manual' }, 'alpha', 'pending_review|'],
    [{ redo: 'manual' }, 'nothing', 'rejected|'],
    [{ criteria: [{ type: 'human_review', prompt: 'Good?' }] }, '', 'pending_review|'],
  ];
  for (const [spec, result, expected] of cases) {
    const id = await create(spec);
    expect(await agent.run(done(id, result) + verdict(id, '1 hour'))).toBe(`${id}|${expected.replace('$id', id)}`);
  }
});

test('current_task follows corrections and runs while they are open', async () => {
  const id = await create();
  expect([await current(id), await current('ghost')]).toEqual([id, 'ghost']);
  await bob.complete(id, { result: 'nothing' });
  await bob.complete(`${id}.fix-1`, { result: 'nothing' });
  expect([await current(id), await current(`${id}.fix-1`)]).toEqual([`${id}.fix-2`, `${id}.fix-2`]);
  await bob.complete(`${id}.fix-2`, { result: 'alpha beta' });
  expect(await current(id)).toBe(id);

  const { id: daily } = await operator.createRoutine({ title: 'Daily', cron: '@yearly', criteria: ALPHA_BETA });
  expect(await current(daily)).toBe(daily);
  await operator.triggerRoutine(daily);
  await agent.run(ask(`claim('${daily}', 'ada')`));
  await operator.triggerRoutine(daily);
  expect(await current(daily)).toBe(`${daily}.run-1`);
  expect(await agent.run(done(daily, 'alpha beta') + verdict(daily))).toBe(`${daily}.run-1|verified|`);
  expect(await current(daily)).toBe(`${daily}.run-2`);

  await agent.run(ask(`claim('${daily}', 'ada')`));
  await operator.triggerRoutine(daily);
  await bob.complete(`${daily}.run-3`, { result: 'alpha beta' });
  expect(await agent.run(done(daily, 'alpha') + verdict(daily))).toBe(`${daily}.run-2|correcting|${daily}.run-2`);
});

test('with two workers, simultaneous agents each get another task, and the requests about a task keep their order', async () => {
  await product.addWorker();
  const name = unique('agent');
  const ids = await Promise.all(Array.from({ length: 6 }, () => create({ agent: name })));
  const taken = await Promise.all(ids.map(() => agent.run(ask(`next('${name}', '{"only_assigned": true}')`))));
  expect(taken.sort()).toEqual(ids.sort());

  const id = await create();
  await agent.run(
    `select countersign.request_claim('${id}', 'ada'), countersign.request_block('${id}', 'No key', 'ada')`,
  );
  await reaches(id, { stop_reason: 'No key' });
});

test('a request that is run again after a crash has one effect and the same answer', async () => {
  const name = unique('agent');
  const [id, other] = [await create({ agent: name }), await create({ agent: name })];
  const [request, claim] = (
    await agent.run(ask(`next('${name}', '{"only_assigned": true}')`, `:'request', claim_id`))
  ).split('|');
  await db.query(
    `with unanswered as (
       update countersign.sql_requests set outcome = null, answered_at = null, body = '{"only_assigned": true}',
         at = now() - interval '5 minutes' where id = $1 returning id)
     insert into countersign.jobs (kind, payload, attempts) select 'sql_request', jsonb_build_object('request_id', id), 1 from unanswered`,
    [request],
  );
  expect(await agent.run(`select id, claim_id from countersign.wait_for_answer('${request}')`)).toBe(`${id}|${claim}`);
  expect(await operator.get(other)).toMatchObject({ state: 'pending' });
});
