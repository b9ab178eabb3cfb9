import { describe, expect, test } from 'vitest';
import { endAbandonedRuns } from '../../../operations/commands/awaited-runs.ts';
import { heldCommand } from '../../support/held-commands.ts';
import { isRunning } from '../../support/processes.ts';
import { refusal, startProduct, unique } from '../../support/product.ts';

const { services, db, url, operator, bob, as, tokenFor, workspace, create, look } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: '1', COUNTERSIGN_CALLER_SLOTS: '2' }),
});

async function heldTask() {
  const command = heldCommand(workspace);
  command.hold();
  return { id: await create({ criteria: [command.criterion] }), ...command };
}

const commandsEnd = (started) => expect.poll(() => started().some(isRunning), { interval: 500 }).toBe(false);

test('a verdict comes while dry runs hold all 16 slots that a worker has for them', async () => {
  const { id, started, release } = await heldTask();
  const agents = await Promise.all(Array.from({ length: 8 }, () => as(unique('agent'))));
  const dryRuns = agents.flatMap((agent) => [agent.check(id), agent.check(id)]);
  await expect.poll(started).toHaveLength(16);

  const honest = await create({ criteria: [{ type: 'command', run: 'true' }] });
  await bob.claim(honest);
  expect(await bob.complete(honest, { result: 'done' })).toMatchObject({ state: 'verified' });
  release();
  expect((await Promise.all(dryRuns)).map(({ verdict }) => verdict)).toEqual(Array(16).fill('PASS'));
});

describe.concurrent('a dry run', () => {
  test('waits for a slot of its caller, is refused past the queue, and ends when the caller hangs up', async () => {
    const { id, started } = await heldTask();
    const hangUp = new AbortController();
    const headers = { authorization: `Bearer ${await tokenFor('greedy', 'agent')}` };
    const send = () => fetch(`${url}/v1/tasks/${id}/check`, { method: 'POST', headers, signal: hangUp.signal });
    // Two run and sixteen wait.
    const refused = await Promise.any(Array.from({ length: 19 }, send));
    expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
    expect(await refused.json()).toMatchObject({ code: 'too_many_requests', detail: expect.stringMatching('18 dry') });
    await expect.poll(started).toHaveLength(2);
    expect(await look({ type: 'command', run: 'true' })).toMatchObject({ status: 'pass' });

    hangUp.abort();
    await commandsEnd(started);
    const again = await as('greedy');
    expect(await again.check(await create(), { result: 'alpha beta' })).toMatchObject({ verdict: 'PASS' });
    expect(started()).toHaveLength(2);
  });

  test('goes on for a retry of its request', async () => {
    const { id, started, release } = await heldTask();
    const [agent, hangUp, idempotencyKey] = [await as('unlucky'), new AbortController(), unique('key')];
    const first = agent.check(id, {}, { idempotencyKey, signal: hangUp.signal }).catch(() => {});
    await expect.poll(started).toHaveLength(1);
    const retry = agent.check(id, {}, { idempotencyKey });
    hangUp.abort();
    await first;

    // A run that was given up later has ended, so the first would have ended by now.
    const other = await heldTask();
    const givenUp = new AbortController();
    agent.check(other.id, {}, { signal: givenUp.signal }).catch(() => {});
    await expect.poll(other.started).toHaveLength(1);
    givenUp.abort();
    await commandsEnd(other.started);

    release();
    expect(await retry).toMatchObject({ verdict: 'PASS' });
    expect(started()).toHaveLength(1);
  });

  test('ends when its token is revoked', async () => {
    const { id, started } = await heldTask();
    const refused = refusal((await as('leaver')).check(id), 'unauthenticated');
    await expect.poll(started).toHaveLength(1);
    await db.query(`update countersign.tokens set revoked_at = now() where name = 'leaver'`);
    await refused;
    await commandsEnd(started);
  });

  test('ends when its task is cancelled, as a baseline does, and no command of that task runs again', async () => {
    const { id, started } = await heldTask();
    const agent = await as('late');
    const refused = [agent.check(id), agent.claim(id)].map((call) => refusal(call, 'wrong_state', 'cancelled'));
    await expect.poll(started).toHaveLength(2);
    await operator.cancel(id, { reason: 'not needed' });
    await Promise.all(refused);
    await commandsEnd(started);

    await refusal(agent.check(id), 'wrong_state', 'its commands are not run');
    await refusal(operator.probe({ task_id: id }), 'wrong_state', 'its commands are not run');
    expect(started()).toHaveLength(2);
  });
});

test('a run whose server has died is ended', async () => {
  const workflowId = unique('check');
  const run = await services.temporal.workflow.start('dryRun', { workflowId, taskQueue: unique('unpolled') });
  await db.query(`insert into countersign.awaited_runs values ($1, now() - interval '2 minutes')`, [workflowId]);
  await endAbandonedRuns(services);
  expect((await run.describe()).status.name).toBe('TERMINATED');
  expect((await db.query('select from countersign.awaited_runs where workflow_id = $1', [workflowId])).rows).toEqual(
    [],
  );
});
