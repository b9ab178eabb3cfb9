import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { createClient } from '../../client/index.ts';
import { livePid } from '../../runtime/programs/pid-file.ts';
import { countersign } from '../support/cli.ts';
import { ALPHA_BETA, createDatabase, scratchFolder, unique } from '../support/product.ts';

/** The folder is private to this user, as a home is: under root, Postgres's user has no way down to it. */
async function newProject() {
  const cwd = await scratchFolder(onTestFinished);
  const at = (name) => join(cwd, '.countersign', name);
  const start = async (env) => {
    const running = countersign(['dev', '--random-ports', '--json'], { cwd, env, forceKillAfterDelay: false });
    onTestFinished(async () => {
      running.kill();
      await running;
    });
    const [said] = await Promise.race([once(running.stdout, 'data'), running.then(({ stderr }) => [stderr])]);
    expect(String(said)).toContain('api_url');
    const dev = JSON.parse(readFileSync(at('dev.json'), 'utf8'));
    const pids = ['postgres.pid', 'temporal.pid'].flatMap((name) => livePid(at(name)) ?? []);
    return { running, said, dev, pids, client: createClient({ url: dev.api_url, token: dev.operator_token }) };
  };
  return { cwd, at, start };
}

function isRunning(pid) {
  try {
    return (
      process.kill(pid, 0) && !(existsSync(`/proc/${pid}`) && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8')))
    );
  } catch {
    return false;
  }
}

test('it starts everything, keeps its data through Ctrl-C and kill -9, and leaves no process', {
  timeout: 200_000,
}, async () => {
  const { cwd, at, start } = await newProject();
  const first = await start();
  expect(Object.keys(first.dev)).toEqual([
    'api_url',
    'operator_token',
    'database_url',
    'temporal_address',
    'temporal_ui_url',
    'workspace',
  ]);
  const signIn = async () => (await fetch(JSON.parse(first.said).sign_in_url, { redirect: 'manual' })).status;
  expect([await signIn(), await signIn()]).toEqual([303, 401]);
  expect(statSync(at('dev.json')).mode & 0o777).toBe(0o600);
  const namespace = await (await fetch(`${first.dev.temporal_ui_url}/api/v1/namespaces/default`)).json();
  expect(namespace.config.workflowExecutionRetentionTtl).toBe(`${90 * 86_400}s`);
  await expect(withClient(first.dev.database_url.replace(/:\w+@/, ':guess@'), async () => {})).rejects.toThrow(
    'password authentication failed',
  );

  await withClient(first.dev.database_url, (db) => db.query(`create table points as select '[1,2]'::vector`));
  const criteria = [...ALPHA_BETA, { type: 'sql_count', query: 'select count(*) from points', min: 1 }];
  const { id } = await first.client.create({ title: 'Survive', criteria });
  expect(await countersign(['dev', '--random-ports'], { cwd })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`already running`),
  });
  await first.client.complete(id, { result: 'alpha' });

  first.running.kill('SIGINT');
  expect((await first.running).exitCode).toBe(0);
  expect([first.pids.map(isRunning), existsSync(at('dev.json'))]).toEqual([[false, false], false]);

  // `dev` alone is killed, and leaves both servers running. Next time they are killed with it.
  const second = await start();
  second.running.kill('SIGKILL');
  await second.running;
  const third = await start();
  expect(second.pids.map(isRunning)).toEqual([false, false]);
  await third.client.complete(id, { result: 'alpha' });
  third.running.kill('SIGKILL');
  for (const pid of third.pids) process.kill(pid, 'SIGKILL');
  await third.running;

  const { dev, client } = await start();
  expect(dev.operator_token).toBe(first.dev.operator_token);
  // Temporal may first have to time out a workflow task that the killed worker held.
  const complete = () => client.complete(id, { result: 'alpha beta' }, { idempotencyKey: 'last' });
  await expect.poll(complete).toMatchObject({ state: 'verified', attempts: 3 });
});

test("after Temporal's whole store is lost, one start and one sweep bring back every open task and routine", async () => {
  const { at, start } = await newProject();
  const first = await start();
  const [pending, held] = [
    await first.client.create({ title: 'Waits', criteria: ALPHA_BETA }),
    await first.client.create({ title: 'Held', criteria: ALPHA_BETA }),
  ];
  await first.client.claim(held.id);
  await first.client.createRoutine({ id: 'tick', title: 'Tick', every: '1s', criteria: ALPHA_BETA });
  first.running.kill('SIGINT');
  await first.running;
  for (const suffix of ['', '-wal', '-shm']) rmSync(at(`temporal.db${suffix}`), { force: true });

  const { client } = await start();
  const { occurrences } = await client.routine('tick');
  const report = await client.sweep();
  expect([report.verified, report.routines_restored.ids]).toEqual([true, ['tick']]);
  expect(report.restarted.ids).toEqual(expect.arrayContaining([pending.id, held.id]));
  await expect.poll(async () => (await client.routine('tick')).occurrences).toBeGreaterThan(occurrences);
  expect(await client.doctor()).toMatchObject({ ok: true });
});

test("no byte of a redacted task stays in the files of Temporal's database", { timeout: 200_000 }, async () => {
  const { at, start } = await newProject();
  const { client } = await start();
  const filesWithName = () =>
    ['temporal.db', 'temporal.db-wal'].filter((file) => readFileSync(at(file)).includes('Jane Doe'));
  const description = 'Jane Doe has asked for it. '.repeat(500);
  const { id } = await client.create({ title: 'Delete the account of Jane Doe', description, criteria: ALPHA_BETA });
  await client.check(id, { result: 'Jane Doe' });
  await client.complete(id, { result: 'alpha beta, Jane Doe is gone' });
  expect(filesWithName()).not.toEqual([]);
  await client.redact(id, { reason: 'Asked to be forgotten' });
  await expect.poll(filesWithName, { timeout: 120_000 }).toEqual([]);
});

test('a busy port is named, with the way out', async () => {
  const { cwd } = await newProject();
  const squatter = createServer();
  await once(squatter.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => squatter.close());
  const { port } = squatter.address();
  const { exitCode, stderr } = await countersign(['dev', '--random-ports', '--ui-port', `${port}`], { cwd });
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(`Port ${port} is in use.*--ui-port`)]);
});

test('DATABASE_URL and TEMPORAL_ADDRESS replace those parts', async () => {
  const { start } = await newProject();
  const env = {
    DATABASE_URL: await createDatabase(),
    TEMPORAL_ADDRESS: inject('backends').temporalAddress,
    COUNTERSIGN_TASK_QUEUE: unique('queue'),
  };
  const { dev, pids, client } = await start(env);
  expect([dev.database_url, dev.temporal_address, pids]).toEqual([env.DATABASE_URL, env.TEMPORAL_ADDRESS, []]);
  const { id } = await client.create({
    title: 'Elsewhere',
    criteria: [{ type: 'sql_count', query: 'select 1', min: 1 }],
  });
  expect(await client.complete(id, { result: 'done' })).toMatchObject({ state: 'verified' });
});
