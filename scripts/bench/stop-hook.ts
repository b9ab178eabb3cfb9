// What a coding agent waits for at the end of its turn, beside running the project's tests once.
import { mkdtemp, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { CLI, type Cluster } from '../cluster.ts';
import { median, millisecondsOf, type Row, sampleInterleaved } from './measure.ts';

/** The hook adds about the same time to any tests, so the ratio depends on how long they take. */
const TEST_SECONDS = 10;
const TEST_COMMAND = `sleep ${TEST_SECONDS} && test -f fixed`;

export async function stopHook(cluster: Cluster): Promise<Row[]> {
  const { hook, byHand } = await sampleInterleaved(
    { rounds: 5, warmUp: 1 },
    { hook: () => timeOneTurn(cluster), byHand: () => timeTests(cluster) },
  );
  const measure = 'a stop hook on a passing commit';
  return [{ measure, value: median(hook), unit: 'ms', beside: ['the tests', median(byHand)], target: { atMost: 1.3 } }];
}

async function timeTests({ folder }: Cluster): Promise<number> {
  const cwd = await mkdtemp(join(folder, 'project-'));
  await writeFile(join(cwd, 'fixed'), '');
  return millisecondsOf(() => execa('sh', ['-c', TEST_COMMAND], { cwd }));
}

async function timeOneTurn({ operator, folder, env }: Cluster): Promise<number> {
  const cwd = await mkdtemp(join(folder, 'project-'));
  const name = basename(cwd).toLowerCase();
  const { token } = await operator.createToken({ name, role: 'agent' });
  const access = { COUNTERSIGN_URL: env.COUNTERSIGN_URL, COUNTERSIGN_TOKEN: token, XDG_STATE_HOME: folder };
  const options = { cwd, extendEnv: false, env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', ...access } };
  const git = (...args: string[]) =>
    execa('git', ['-c', 'user.name=agent', '-c', 'user.email=agent@example.com', ...args], options);
  const input = JSON.stringify({ session_id: name, cwd, last_assistant_message: 'Fixed it.' });
  const hook = (event: string) => execa(process.execPath, [CLI, 'hook', event], { ...options, input });

  await git('init');
  await git('commit', '--allow-empty', '-m', 'Start');
  const criteria = [{ type: 'command', run: TEST_COMMAND } as const];
  const { id } = await operator.create({
    title: 'Fix it',
    agent: name,
    workspace: basename(cwd),
    commit: true,
    criteria,
  });
  await hook('start');
  await writeFile(join(cwd, 'fixed'), '');
  await git('add', '.');
  await git('commit', '-m', 'Fix it');

  const took = await millisecondsOf(() => hook('stop'));
  const { state } = await operator.get(id);
  if (state !== 'verified') throw new Error(`${id} is ${state}, so its time would mean nothing`);
  return took;
}
