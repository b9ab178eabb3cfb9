import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, inject, test } from 'vitest';
import { readTaskFile } from '../../../cli/task-files/task-file.ts';
import { node, PROJECT } from '../../support/cli.ts';
import { startHttpProxy } from '../../support/http-proxy.ts';
import { startProduct, unique } from '../../support/product.ts';
import { redirectTo, startSite } from '../../support/site.ts';

const { operator, env, workspace, access, reaches, events } = await startProduct();
const [proxy, elsewhere] = [await startHttpProxy(), await startSite()];
const moved = await startSite({ '/v1/tasks/next': redirectTo(elsewhere.origin) });
const example = (path) => join(PROJECT, 'examples', path);
const { TEMPORAL_ADDRESS, COUNTERSIGN_TASK_QUEUE } = env;
const options = { cwd: workspace, env: { ...(await access('example')), TEMPORAL_ADDRESS, COUNTERSIGN_TASK_QUEUE } };
const tsx = (path, ...args) => node([join(PROJECT, 'node_modules/tsx/dist/cli.mjs'), example(path), ...args], options);

async function reportTask() {
  rmSync(join(workspace, 'report.md'), { force: true });
  const { tasks } = await readTaskFile(example('report.yaml'));
  return (await operator.create({ ...tasks[0], id: unique('report') })).id;
}

test.each([
  ['TypeScript', () => tsx('agent.ts')],
  ['Python', () => execa('python3', [example('agent.py')], options)],
])('the %s agent is corrected, and then verified', async (_, run) => {
  const id = await reportTask();
  expect(await run()).toMatchObject({ exitCode: 0 });
  expect((await events(id, 'verdict')).map(({ data }) => data.verdict)).toEqual(['PARTIAL', 'PASS']);
});

test('the Python agent gives its token to no proxy, and to no site that it is redirected to', async () => {
  const run = (env) =>
    execa('python3', [example('agent.py')], { ...options, env: { ...options.env, ...env }, reject: false });
  await reportTask();
  expect(await run(proxy.env)).toMatchObject({ exitCode: 0 });
  expect(proxy.requests).toEqual([]);

  await run({ COUNTERSIGN_URL: moved.origin });
  expect(elsewhere.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test('the Temporal workflow signals its completion', async () => {
  const id = await reportTask();
  expect(await tsx('temporal/main.ts', id)).toMatchObject({ exitCode: 0 });
  await reaches(id, { state: 'verified', agent: 'report-writer' });
});

test('the workflow that delegates goes on when a correction task is verified', async () => {
  rmSync(join(workspace, 'report.md'), { force: true });
  const id = unique('weekly');
  const publishing = tsx('delegate/main.ts', id);
  await reaches(`${id}-report`, { state: 'pending' });
  await tsx('agent.ts');
  await reaches(`${id}-report`, { state: 'rejected' });
  await tsx('agent.ts');
  expect(await publishing).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Published the report by example.'),
  });
});

test('the psql agent is rejected, and does its correction task', async () => {
  await operator.create((await readTaskFile(example('psql/task.yaml'))).tasks[0]);
  const { stdout } = await execa(inject('backends').psql, [env.DATABASE_URL, '-f', example('psql/agent.sql')]);
  expect(stdout).toMatch(/three are new[\s\S]*fill-greetings\.fix-1 +\| verified/);
});
