import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { track } from '../../operations/journal/track.ts';
import { countersign, PROJECT } from '../support/cli.ts';
import { hasEnded } from '../support/processes.ts';
import { says, scratchFolder, startProduct, unique } from '../support/product.ts';

const { operator, db, env, workspace, create, access, reaches, events, escalated } = await startProduct();
const options = { cwd: workspace, env: { ...(await access('ada')), XDG_STATE_HOME: await scratchFolder() } };
const run = (args, script) => countersign(['run', ...args, '--', 'sh', '-c', script], options);
const read = (file) => readFileSync(join(workspace, file), 'utf8');

test('it passes the task and the feedback in, and runs again on a FAIL and on a PARTIAL', async () => {
  const id = await create({ title: '$(touch injected)' });
  const script = `n=$(ls prompt-* 2>/dev/null | wc -l | tr -d ' '); cat > prompt-$n; cp "$COUNTERSIGN_TASK_FILE" task.json
    echo "$COUNTERSIGN_TASK $COUNTERSIGN_FEEDBACK" > env-$n
    case $n in 0) echo nothing;; 1) echo alpha;; *) echo alpha beta;; esac`;
  expect(await run([id], script)).toMatchObject({ exitCode: 0, stdout: 'nothing\nalpha\nalpha beta' });
  expect(await operator.get(`${id}.fix-1`)).toMatchObject({
    state: 'verified',
    attempts: 2,
    last_result: 'alpha beta\n',
  });
  expect(read('prompt-0')).toContain('$(touch injected)');
  expect(read('prompt-2')).toMatch(/earlier attempt failed[\s\S]*no match in "alpha/);
  expect(read('env-1')).toMatch(new RegExp(`^${id}.fix-1 +fail +result_contains #1`));
  expect([JSON.parse(read('task.json')).id, existsSync(join(workspace, 'injected'))]).toEqual([`${id}.fix-1`, false]);
});

test("it labels the command's connections for sql_changes, unless told not to", async () => {
  await db.query('create table notes (id serial primary key, zone text)');
  await track(env.DATABASE_URL, { tables: ['notes'] });
  const criteria = [{ type: 'sql_changes', expect: [{ table: 'notes', change: 'insert', count: 1 }] }];
  const write = `insert into notes (zone) values (current_setting('timezone')) returning zone, current_setting('countersign.task', true)`;
  const psql = ['--', inject('backends').psql, '-Atq', '-c', write, env.DATABASE_URL];
  const written = async (...args) =>
    countersign(['run', ...args, ...psql], { ...options, env: { ...options.env, PGOPTIONS: '-c timezone=Japan' } });

  const id = await create({ criteria });
  expect(await written(id)).toMatchObject({ exitCode: 0, stdout: `Japan|${id}` });
  expect(await written(await create({ criteria }), '--no-pgoptions')).toMatchObject({ exitCode: 0, stdout: 'Japan|' });
  expect(await written(await create({ criteria: [says('Japan')] }))).toMatchObject({ exitCode: 0, stdout: 'Japan|' });
});

test('it keeps the lease alive, and keeps both ends of an output that is too long', async () => {
  const id = await create({ lease: '3s' });
  const { exitCode } = await run([id], 'echo alpha; sleep 4; head -c 400000 /dev/zero; echo beta');
  expect([exitCode, await events(id, 'lease_ended')]).toEqual([0, []]);
  expect((await operator.get(id)).last_result).toContain('bytes left out');
});

test('it ends with 1 when the attempts are used up, and takes a crash for no "done"', async () => {
  const [hopeless, crashing] = [await create({ max_attempts: 2 }), await create()];
  expect((await run([hopeless], 'echo alpha')).exitCode).toBe(1);
  expect(await escalated(hopeless)).toEqual(['attempts_exhausted']);
  expect(await run([crashing], 'echo alpha beta; echo no API key >&2; exit 7')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/stopped +The command ended with exit code 7/),
  });
  expect(await operator.get(crashing)).toMatchObject({
    attempts: 0,
    stop_reason: expect.stringContaining('exit code 7. no API key'),
  });
});

test.each([
  ['cancelled', (id) => operator.cancel(id, { reason: 'Enough.' })],
  ['reassigned', (id) => operator.reassign(id, { reason: 'Enough.', agent: 'bob' })],
])('it ends the command and its children when the task is %s', async (_, takeAway) => {
  const id = await create({ lease: '1s' });
  const running = run([id], 'sleep 600 & echo $!; wait');
  const [pid] = await once(running.stdout, 'data');
  await takeAway(id);
  expect([(await running).exitCode, hasEnded(Number(pid))]).toEqual([1, true]);
});

test('a second run does not join the first, and takes over once that is interrupted', async () => {
  const id = await create();
  const first = run([id], 'echo started; sleep 600');
  await once(first.stdout, 'data');
  expect((await run([id], 'echo nothing')).stderr).toContain('is running a command');
  first.kill('SIGINT');
  expect((await first).stderr).toContain('Interrupted');

  // It waits neither for a child that is left running, nor for a reader that has gone.
  const second = run([], 'sleep 600 & echo $! > left.pid; seq 200000; echo alpha beta');
  second.stdout.destroy();
  await second;
  process.kill(Number(read('left.pid')));
  expect(await operator.get(id)).toMatchObject({ state: 'verified', attempts: 1 });
});

test('it submits nothing more when the command has finished the task itself', async () => {
  const id = await create();
  const script = `node ${PROJECT}dist/cli/main.js task complete $COUNTERSIGN_TASK --result "alpha beta"`;
  expect((await run([id], script)).exitCode).toBe(0);
  expect(await events(id, 'completion_refused')).toEqual([]);
});

test('--loop keeps taking the next task until it is interrupted', async () => {
  const task = () => create({ criteria: [says('done')] });
  const first = await task();
  const looping = run(['--loop'], 'echo done');
  await reaches(first, { state: 'verified' });
  await reaches(await task(), { state: 'verified' });
  looping.kill('SIGINT');
  expect((await looping).exitCode).toBe(0);
});

test('a command that is missing, or not set apart, claims nothing', async () => {
  const id = await create({ agent: 'ada' });
  for (const args of [['--', unique('no-such-program')], ['true']]) {
    expect((await countersign(['run', id, ...args], options)).exitCode).toBe(2);
  }
  expect((await operator.get(id)).state).toBe('pending');
});
