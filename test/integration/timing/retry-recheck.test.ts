import { expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { signIn } from '../../support/dashboard.ts';
import { writeFiles } from '../../support/files.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';

const product = await startProduct();
const { operator, ada, bob, db, workspace, access, create, reaches, events, escalated } = product;
const RECHECK = { reason: 'It is there now', recheck: true };

/** A task whose agent has said that it wrote a file, which `arrive` then creates. */
async function early(spec = {}, others = []) {
  const path = unique('file');
  const id = await create({ criteria: [{ type: 'file_exists', path }, ...others], ...spec });
  await ada.complete(id, { result: 'I wrote it' });
  return { id, fix: `${id}.fix-1`, arrive: () => writeFiles(workspace, { [path]: 'here' }) };
}

test("it submits the same result to a new correction task, under the agent's name, once", async () => {
  const { id, fix, arrive } = await early({ redo: 'manual' });
  arrive();
  const key = { idempotencyKey: unique('key') };
  for (const _ of [1, 2])
    expect(await operator.retry(id, RECHECK, key)).toMatchObject({ id, state: 'rejected', correction_task_id: fix });
  await reaches(fix, { state: 'verified', attempts: 1, last_result: 'I wrote it', agent: 'ada' });
  expect([await escalated(id), await events(fix, 'claimed')]).toEqual([[], []]);
  expect(await events(fix, 'submitted')).toMatchObject([
    { actor: 'olga', data: { same_as: { task_id: id, attempt: 1 } } },
  ]);
  const { rows } = await db.query('select agent_name from countersign.agent_task_verifications where task_id = $1', [
    fix,
  ]);
  expect(rows).toEqual([{ agent_name: 'ada' }]);
});

test('it verifies nothing that still fails, and a plain retry submits nothing', async () => {
  const { id, fix } = await early({ redo: 'manual' });
  await operator.retry(id, RECHECK);
  await reaches(fix, { state: 'rejected', escalations: [{ reason: 'redo_manual' }] });
  await operator.retry(fix, { reason: 'Do it again' });
  expect(await operator.get(`${id}.fix-2`)).toMatchObject({ state: 'pending', attempts: 0, last_result: null });
});

test.each(['id', 'fix'])('the correction task that a FAIL created takes it, named by its %s', async (name) => {
  const task = await early();
  task.arrive();
  expect((await operator.retry(task[name], RECHECK)).id).toBe(task[name]);
  await reaches(task.fix, { state: 'verified', last_result: 'I wrote it' });
  await refusal(operator.retry(task.id, RECHECK), 'wrong_state', `continues in ${task.fix}`);
});

test('after a PARTIAL it is the next attempt of the same task, granted if none is left', async () => {
  const { id, arrive } = await early({ max_attempts: 1, redo: 'manual' }, [says('wrote')]);
  arrive();
  await operator.retry(id, RECHECK);
  await reaches(id, { state: 'verified', attempts: 2, max_attempts: 2, escalations: [] });
});

test('it gives the old agent no claim, and the operator may still approve', async () => {
  const { fix } = await early({}, [says('wrote')]).then(async (task) => {
    await operator.reject(task.id, { reason: 'x' });
    return task;
  });
  await operator.retry(fix, RECHECK);
  await reaches(fix, { state: 'correcting', attempts: 1, holder: null });
  expect((await operator.approve(fix, { reason: 'x', override: true })).state).toBe('verified');
});

test('it keeps the baseline, so damage is still seen', async () => {
  await db.query('create table ledger as select 1 as line');
  const id = await create({ redo: 'manual', criteria: [{ type: 'sql_unchanged', query: 'table ledger' }] });
  await ada.claim(id);
  await db.query('delete from ledger');
  await ada.complete(id, { result: 'done' });
  await operator.retry(id, RECHECK);
  await reaches(`${id}.fix-1`, { state: 'rejected' });
});

test('it is refused with no result, while an agent works, and to an agent', async () => {
  const [fresh, gaveUp, { id, fix }] = [await create(), await create(), await early()];
  await ada.claim(gaveUp);
  await ada.fail(gaveUp, { reason: 'x' });
  for (const task of [fresh, gaveUp])
    await refusal(operator.retry(task, RECHECK), 'wrong_state', 'no result to check again');
  expect((await operator.get(gaveUp)).correction_task_id).toBeNull();
  await bob.claim(fix);
  await refusal(operator.retry(id, RECHECK), 'wrong_state', 'bob is working');
  await refusal(ada.retry(id, RECHECK), 'forbidden');
});

test('the command line and the dashboard have it', async () => {
  const [typed, clicked] = [await early({ redo: 'manual' }), await early({ redo: 'manual' })];
  for (const task of [typed, clicked]) task.arrive();
  const options = { env: await access('olga', 'operator') };
  expect(await countersign(['task', 'retry', typed.id, '--recheck', '--reason', 'x'], options)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(`being checked in ${typed.fix}`),
  });
  const dashboard = await signIn(product);
  expect(await dashboard.read(`/tasks/${await create()}`)).not.toContain('/decisions/recheck');
  expect(await dashboard.read(`/tasks/${clicked.id}`)).toContain('/decisions/recheck');
  expect(await dashboard.decide('recheck', clicked.id)).toBe(303);
  for (const { fix } of [typed, clicked]) await reaches(fix, { state: 'verified' });
});
