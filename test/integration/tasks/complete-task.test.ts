import pg from 'pg';
import { afterAll, expect, test } from 'vitest';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, bob, db, env, create, events, reaches, addWorker } = await startProduct();
const role = unique('sql_agent');
await db.query(`
  create role ${role} login password 'secret';
  grant execute on function countersign.complete_task(text, text, text) to ${role};
  create table work (task text); grant insert on work to ${role}`);
const agent = new pg.Pool({
  connectionString: Object.assign(new URL(env.DATABASE_URL), { username: role, password: 'secret' }).href,
  max: 1,
});
afterAll(() => agent.end());
const complete = (id, result, name = 'ada') =>
  agent.query('select countersign.complete_task($1, $2, $3)', [id, result, name]);

test('work and completion commit together, or not at all', async () => {
  const id = await create({
    criteria: [{ type: 'sql_count', query: 'select count(*) from work where task = {{task_id}}', min: 1, max: 1 }],
  });
  for (const end of ['rollback', 'commit']) {
    await agent.query('begin');
    await agent.query('insert into work values ($1)', [id]);
    await complete(id, end);
    await agent.query(end);
  }
  await reaches(id, { state: 'verified', attempts: 1, last_result: 'commit', agent: 'ada' });
  await expect(complete(id, 'again')).rejects.toThrow(`wrong_state: ${id} is verified`);
});

test('its caller needs no other right, and has none; nobody else may call it', async () => {
  for (const query of [
    'select from countersign.tasks',
    'select from countersign.agent_tasks',
    `insert into countersign.jobs (kind) values ('sql_completion')`,
    `select countersign.queue_row_update('1', 'any')`,
    `select countersign.queue_outcomes('x', 1)`,
  ]) {
    await expect(agent.query(query)).rejects.toThrow('permission denied');
  }
  const stranger = new pg.Pool({ connectionString: env.COUNTERSIGN_SOURCE_DEFAULT });
  for (const id of [`'x'`, '1'])
    await expect(stranger.query(`select countersign.complete_task(${id}, 'x', 'x')`)).rejects.toThrow(
      'permission denied',
    );
  await stranger.end();
});

test("it takes an integer or a routine's id", async () => {
  const number = 1_000_000 + Math.floor(Math.random() * 1e9);
  await create({ id: number });
  await agent.query(`select countersign.complete_task(${number}, 'alpha beta', 'ada')`);
  await reaches(`${number}`, { state: 'verified' });

  const { id } = await operator.createRoutine({ title: 'Daily', cron: '@yearly', criteria: ALPHA_BETA });
  await expect(complete(id, 'early')).rejects.toThrow('not fired yet');
  await operator.triggerRoutine(id);
  await complete(id, 'alpha beta');
  await reaches(`${id}.run-1`, { state: 'verified' });
});

test('it raises wherever the API refuses, with the same code', async () => {
  const situations = {
    already_claimed: (id) => bob.claim(id),
    forbidden: (id) => operator.reassign(id, { agent: 'bob', reason: 'x' }),
    not_ready: async (id) => operator.amend(id, { depends_on: [await create()], reason: 'x' }),
    'not_ready, blocked': (id) => ada.claim(id).then(() => ada.block(id, { reason: 'x' })),
    'wrong_state, exhausted': (id) => ada.complete(id, { result: 'alpha' }),
    'wrong_state, cancelled': (id) => operator.cancel(id, { reason: 'x' }),
  };
  for (const [name, arrange] of Object.entries(situations)) {
    const [code] = name.split(',');
    const id = await create({ max_attempts: 1 });
    await arrange(id);
    await refusal(ada.complete(id, { result: 'x' }), code);
    await expect(complete(id, 'x'), name).rejects.toThrow(`${code}: `);
  }
  await expect(complete('ghost', 'x')).rejects.toThrow('not_found');
  await expect(complete(await create(), null)).rejects.toThrow('invalid');
  await expect(complete(await create(), 'x'.repeat(256 * 1024 + 1))).rejects.toThrow('too_large');
});

test("a queued completion shows as pending_review, and not as the previous attempt's verdict", async () => {
  const id = await create();
  await ada.complete(id, { result: 'alpha' });
  const shown = `select status, verification_status from countersign.agent_tasks where id = '${id}'`;
  const [, queued] = await db.query(`select countersign.complete_task('${id}', 'alpha beta', 'ada'); ${shown}`);
  expect(queued.rows).toEqual([{ status: 'done', verification_status: 'pending_review' }]);
  await reaches(id, { state: 'verified' });
  expect((await db.query(shown)).rows).toEqual([{ status: 'done', verification_status: 'verified' }]);
});

test('two workers deliver each completion once', async () => {
  await addWorker();
  const ids = await Promise.all(Array.from({ length: 8 }, () => create()));
  await agent.query(`select countersign.complete_task(id, 'alpha', 'ada') from unnest($1::text[]) id`, [ids]);
  for (const id of ids) await reaches(id, { state: 'correcting', attempts: 1 });
  expect((await Promise.all(ids.map((id) => events(id, 'completion_refused')))).flat()).toEqual([]);
});
