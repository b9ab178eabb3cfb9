import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { countersign } from '../support/cli.ts';
import { writeFiles } from '../support/files.ts';
import { descendantsOf } from '../support/processes.ts';
import { startProduct, unique } from '../support/product.ts';

const site = createServer();
await once(site.listen(0, '127.0.0.1'), 'listening');
afterAll(() => site.close().closeAllConnections());
const host = `127.0.0.1:${site.address().port}`;

const { ada, env, workspace, create, reaches } = await startProduct({
  worker: false,
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_HTTP_ALLOW: host }),
});
const submitted = { result: 'done', wait: 0 };

async function startWorker() {
  const worker = countersign(['worker'], { env, forceKillAfterDelay: false });
  onTestFinished(async () => void (worker.kill('SIGCONT') && worker.kill('SIGTERM') && (await worker)));
  await new Promise((resolve) => worker.stdout.on('data', (line) => String(line).includes('started') && resolve()));
  return { worker };
}

/** Submits a task whose command hangs the first time, and afterwards runs `later`. */
async function submitHanging({ first = '', later = 'true', timeout }) {
  const folder = join(workspace, unique('project'));
  writeFiles(folder, { '.keep': '' });
  const run = `if test -e began; then ${later}; exit; fi\n${first}\ntouch began; sleep 600 & wait`;
  const id = await create({ workspace: folder, criteria: [{ type: 'command', run, timeout }] });
  await ada.complete(id, submitted);
  await expect.poll(() => existsSync(join(folder, 'began'))).toBe(true);
  return { id };
}

test('SIGTERM to a worker and its children, as systemd sends it, decides nothing', async () => {
  const { worker } = await startWorker();
  const [killed, exitsWithOne, exitsWithZero] = [
    await submitHanging({}),
    await submitHanging({ first: `trap 'exit 1' TERM` }),
    await submitHanging({ first: `trap 'exit 0' TERM`, later: 'false' }),
  ];
  const children = descendantsOf(worker.pid);
  worker.kill('SIGTERM');
  // A sandbox's processes may have ended with the first of them.
  await execa('/bin/sh', ['-c', `kill -TERM ${children.map(({ pid }) => pid).join(' ')}`], { reject: false });
  await worker;

  await startWorker();
  for (const { id } of [killed, exitsWithOne]) await reaches(id, { state: 'verified', attempts: 1 });
  await reaches(exitsWithZero.id, { state: 'rejected' });
});

test('a command that somebody else kills is run again', async () => {
  const { worker } = await startWorker();
  const { id } = await submitHanging({});
  process.kill(descendantsOf(worker.pid).find(({ args }) => args.startsWith('sh -e -c ')).pid, 'SIGKILL');
  await reaches(id, { state: 'verified', attempts: 1 });
});

test('a worker that is paused past a timeout checks again', async () => {
  const { worker } = await startWorker();
  const fetched = await create({ criteria: [{ type: 'http', url: `http://${host}/`, timeout: '5s' }] });
  const asked = once(site, 'request');
  const { id: ran } = await submitHanging({ timeout: '5s' });
  await ada.complete(fetched, submitted);
  const [, response] = await asked;

  worker.kill('SIGSTOP');
  site.on('request', (_, later) => later.end());
  await sleep(6000);
  worker.kill('SIGCONT');
  for (const id of [fetched, ran]) await reaches(id, { state: 'verified', attempts: 1 });
  response.end();
});

test.each([
  [
    {
      type: 'command',
      run: 'own=$(od -An -N8 -tx8 /dev/urandom) && echo $own > out && sleep 0.2 && grep -qx $own out',
    },
  ],
  [{ type: 'junit', run: 'cp next.xml report.xml && sleep 0.2', report: 'report.xml' }],
])('22 honest tasks in one folder, on two workers, are all verified by %j', { timeout: 180_000 }, async (criterion) => {
  await Promise.all([startWorker(), startWorker()]);
  const folder = join(workspace, unique('shared'));
  writeFiles(folder, { 'next.xml': '<testsuite><testcase classname="cart" name="adds"/></testsuite>' });
  const ids = await Promise.all(Array.from({ length: 22 }, () => create({ workspace: folder, criteria: [criterion] })));
  await Promise.all(ids.map((id) => ada.claim(id)));
  const tasks = await Promise.all(ids.map((id) => ada.complete(id, { result: 'done', wait: 120 })));
  expect(tasks.map(({ state }) => state)).toEqual(ids.map(() => 'verified'));
});
