import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { countersign } from '../support/cli.ts';
import { scratchFolder, startProduct } from '../support/product.ts';

const { env, create, tokenFor, access, addWorker, workflow, reaches } = await startProduct({ worker: false });

async function pause(child, ms) {
  child.kill('SIGSTOP');
  await sleep(ms).finally(() => child.kill('SIGCONT'));
}

test('a claim that waits while the server is paused is answered once a worker is back', async () => {
  const server = countersign(['serve', '--port', '0'], { env });
  onTestFinished(async () => void (server.kill('SIGTERM') && (await server)));
  const url = await new Promise((resolve) =>
    server.stdout.on('data', (lines) => /http:\/\/[\d.:]+/.test(lines) && resolve(/http:\/\/[\d.:]+/.exec(lines)[0])),
  );
  const id = await create();
  await workflow(id).terminate();
  const headers = { authorization: `Bearer ${await tokenFor('ada', 'agent')}` };
  const claim = fetch(`${url}/v1/tasks/${id}/claim`, { method: 'POST', headers, body: '{}' });
  // The claim's command starts the workflow again, so the command has been sent by then.
  await expect.poll(async () => (await workflow(id).describe()).status.name).toBe('RUNNING');

  // Longer than a command lasts. No worker has been seen on waking, as when they all slept too.
  await pause(server, 7500);
  await sleep(500);
  await addWorker();
  expect((await claim).status).toBe(200);
});

test("a pause does not count toward `run`'s --timeout", async () => {
  await addWorker();
  const [id, cwd] = [await create(), await scratchFolder(onTestFinished)];
  const command = 'touch began; until test -e go; do sleep 0.1; done; echo alpha beta';
  const run = countersign(['run', id, '--timeout', '6s', '--', 'sh', '-c', command], {
    cwd,
    env: { ...(await access('ada')), XDG_STATE_HOME: join(cwd, 'state') },
  });
  await expect.poll(() => existsSync(join(cwd, 'began'))).toBe(true);
  await pause(run, 6500);
  await sleep(200);
  writeFileSync(join(cwd, 'go'), '');
  expect((await run).exitCode).toBe(0);
  await reaches(id, { state: 'verified', attempts: 1 });
});
