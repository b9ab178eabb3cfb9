import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readCheckSettings } from '../../../workers/settings.ts';
import { writeFiles } from '../../support/files.ts';
import { isRunning, uniqueSleep } from '../../support/processes.ts';
import { startProduct } from '../../support/product.ts';

const { operator, ada, workspace, create, look } = await startProduct({
  configure: () => ({
    COUNTERSIGN_ALLOW_COMMANDS: '1',
    COUNTERSIGN_COMMAND_ENV: 'WANTED',
    WANTED: 'yes',
    API_KEY: 'hunter2',
  }),
});
const command = (run, rest) => ({ type: 'command', run, ...rest });
writeFiles(workspace, { 'service/here.txt': 'in the service' });

test.each([
  [command('echo fine'), 'pass', 'exit code 0: fine'],
  [command('echo broken >&2; exit 2'), 'fail', 'exit code 2: broken'],
  [command('exit 2', { exit_code: 2 }), 'pass', 'exit code 2'],
  [command('kill -9 $$'), 'error', 'killed by SIGKILL'],
  [command('kill -SEGV $$'), 'fail', 'killed by SIGSEGV'],
  [command('cat here.txt', { cwd: 'service', output_contains: 'the service' }), 'pass', 'the service'],
  [command('cat', { output_contains: 'x' }), 'fail', 'without that text'],
  [command('true', { cwd: 'unmade' }), 'fail', 'no such folder'],
  [command('./deleted.sh'), 'fail', 'exit code 127'],
  [command('cd service && no-such-tool test'), 'error', 'has no command no-such-tool'],
  [command('false\ntrue'), 'fail', 'exit code 1'],
  [command('echo needle; head -c 30000000 /dev/zero', { output_contains: 'needle' }), 'pass', 'exit code 0'],
])('%j is a %s', async (criterion, status, observed) => {
  const check = await look(criterion);
  expect(check).toMatchObject({ status, observed: expect.stringContaining(observed) });
  expect(check.observed.length).toBeLessThanOrEqual(1000);
});

test("a command gets none of the worker's environment but what is harmless or asked for", async () => {
  await look(command('env > env.txt'));
  const env = readFileSync(join(workspace, 'env.txt'), 'utf8');
  expect(env).toContain('WANTED=yes');
  expect(env).not.toMatch(/hunter2|postgres:|TEMPORAL|COUNTERSIGN_(?!(TASK_ID|STARTED_AT|DATE)=)/);
});

test('a command that hangs is a fail, and its whole group ends', async () => {
  const sleep = uniqueSleep();
  const check = await look(command(`trap '' TERM; ${sleep} & wait`, { timeout: '1s' }));
  expect(check).toMatchObject({ status: 'fail', observed: 'no end within 1 s' });
  await expect.poll(() => isRunning(sleep)).toBe(false);
});

test.runIf(process.platform === 'linux')(
  'a timeout is an error if the machine gave the command no processor',
  async () => {
    const processor = /Cpus_allowed_list:\s+(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
    const spin = `taskset -c ${processor} sh -c 'while :; do :; done'`;
    // Each rival has a session of its own, since the kernel may share a processor evenly between sessions.
    for (let count = 0; count < 3; count++) {
      const rival = spawn('sh', ['-c', `exec timeout 60 ${spin}`], { stdio: 'ignore', detached: true });
      onTestFinished(() => void rival.kill());
    }
    const check = await look(command(`nice -n 19 ${spin}`, { timeout: '4s' }));
    expect(check).toMatchObject({ status: 'error', observed: expect.stringContaining('waited for a processor') });
  },
);

test('what a command leaves running ends with it', async () => {
  const sleep = uniqueSleep();
  expect((await look(command(`${sleep} &`))).status).toBe('pass');
  await expect.poll(() => isRunning(sleep)).toBe(false);
});

test('commands that fill every slot hold up no other verdict, and end when their tasks are cancelled', async () => {
  const sleep = uniqueSleep();
  const criteria = [command(sleep)];
  const slow = await Promise.all(Array.from({ length: 17 }, () => create({ criteria })));
  await Promise.all(slow.map((id) => ada.complete(id, { result: 'done', wait: 0 })));
  expect((await ada.complete(await create(), { result: 'alpha beta' })).state).toBe('verified');
  await expect.poll(() => isRunning(sleep)).toBe(true);
  await Promise.all(slow.map((id) => operator.cancel(id, { reason: 'enough' })));
  await expect.poll(() => isRunning(sleep)).toBe(false);
});

test('commands are off unless the worker turns them on', () => {
  expect(readCheckSettings({}).permissions.commandEnv).toBeNull();
  expect(() => readCheckSettings({ COUNTERSIGN_ALLOW_COMMANDS: 'maybe' })).toThrow('true or false');
});
