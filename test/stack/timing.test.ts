import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { countersign } from '../support/cli.ts';
import { git, writeFiles } from '../support/files.ts';
import { scratchFolder, startProduct, unique } from '../support/product.ts';

const { operator, workspace, create, access, reaches, escalated } = await startProduct();
const XDG_STATE_HOME = await scratchFolder();
git(workspace, 'init');

/** An agent with a task of its own. Its command notes each time that it runs. */
async function assigned(spec) {
  const agent = unique('agent');
  const id = await create({ agent, ...spec });
  const options = { cwd: workspace, env: { ...(await access(agent)), XDG_STATE_HOME } };
  const log = join(XDG_STATE_HOME, id);
  const hook = async (name, last_assistant_message, session_id = agent) => {
    const input = JSON.stringify({ session_id, cwd: workspace, last_assistant_message });
    const env = { ...options.env, ...(session_id !== agent && { COUNTERSIGN_TASK: id }) };
    return JSON.parse((await countersign(['hook', name], { ...options, env, input })).stdout);
  };
  return {
    id,
    hook,
    run: (script) => countersign(['run', id, '--', 'sh', '-c', `echo >> ${log}; ${script}`], options),
    runs: () => readFileSync(log, 'utf8').length,
  };
}
const lets = (text) => ({ systemMessage: expect.stringContaining(text) });

describe('within', () => {
  const indexed = (path) => ({ criteria: [{ type: 'file_exists', path, within: '1h' }] });

  test('run waits for it, and does the work once', async () => {
    const { id, run, runs } = await assigned(indexed('indexed-for-run'));
    const running = run('echo published');
    await reaches(id, { waiting_until: expect.any(String) });
    writeFiles(workspace, { 'indexed-for-run': 'yes' });
    expect([(await running).exitCode, runs()]).toEqual([0, 1]);
  });

  test('a hook submits, and lets the agent stop during the wait', async () => {
    const { id, hook } = await assigned(indexed('indexed-for-hook'));
    await hook('start');
    expect(await hook('stop', 'published')).toEqual(lets('Some checks take time'));
    writeFiles(workspace, { 'indexed-for-hook': 'yes' });
    await reaches(id, { state: 'verified', attempts: 1 });
  });
});

describe('redo: manual', () => {
  test.each(['nothing', 'alpha'])('run does not repeat the work after the result "%s"', async (result) => {
    const { id, run, runs } = await assigned({ redo: 'manual' });
    expect(await run(`echo ${result}`)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('do not do the work again'),
    });
    expect([(await run('echo alpha beta')).exitCode, runs(), await escalated(id)]).toEqual([1, 1, ['redo_manual']]);
  });

  test('run does not resume an interrupted command, until a retry', async () => {
    const { id, run, runs } = await assigned({ redo: 'manual' });
    const first = run('echo started; sleep 600');
    await once(first.stdout, 'data');
    first.kill('SIGINT');
    await first;
    expect([(await run('echo alpha beta')).exitCode, runs(), await escalated(id)]).toEqual([1, 1, ['blocked']]);
    await operator.retry(id, { reason: 'Nothing was sent' });
    expect([(await run('echo alpha beta')).exitCode, runs()]).toEqual([0, 2]);
  });

  test('run submits the result of a command that outlasted its lease', async () => {
    const { id, run } = await assigned({ redo: 'manual', lease: '1s' });
    const running = run(`echo started; until [ -e ${id}.go ]; do sleep 0.1; done; echo alpha beta`);
    await once(running.stdout, 'data');
    running.kill('SIGSTOP');
    await reaches(id, { redo_cause: 'lease_ended' }).finally(() => running.kill('SIGCONT'));
    writeFiles(workspace, { [`${id}.go`]: '' });
    expect((await running).exitCode).toBe(0);
  });

  test('hooks never turn the agent back, and an unrelated stop does not use up a retry', async () => {
    const { id, hook } = await assigned({ redo: 'manual' });
    expect((await hook('start')).hookSpecificOutput.additionalContext).toContain('must not be done twice');
    expect(await hook('stop', 'alpha')).toEqual(lets("waits for an operator's retry"));
    expect([await hook('start'), await hook('stop', 'alpha beta')]).toEqual([{}, lets('not verified')]);
    await reaches(id, { attempts: 1, escalations: [{ reason: 'redo_manual' }] });

    await operator.retry(id, { reason: 'Send the rest' });
    expect(await hook('stop', 'About something else')).toEqual(lets('open again'));
    await reaches(id, { attempts: 1, holder: null, escalations: [] });
    expect(await hook('stop', 'alpha beta')).toEqual(lets('is verified'));
  });

  test('a new session does not get a claim that an earlier one held, until a retry', async () => {
    const { id, hook } = await assigned({ redo: 'manual' });
    for (const _ of ['new', 'again']) expect(await hook('start')).toHaveProperty('hookSpecificOutput');
    expect(await hook('start', undefined, 'second')).toEqual(lets("operator's retry"));
    await reaches(id, { holder: null, escalations: [{ reason: 'blocked' }] });
    await operator.retry(id, { reason: 'Nothing was sent' });
    expect(await hook('start', undefined, 'third')).toHaveProperty('hookSpecificOutput');
  });

  test('a hook submits the result of a session that outlasted its lease', async () => {
    const { id, hook } = await assigned({ redo: 'manual', lease: '200ms' });
    await hook('start');
    await reaches(id, { redo_cause: 'lease_ended' });
    expect(await hook('stop', 'alpha beta')).toEqual(lets('is verified'));
  });
});
