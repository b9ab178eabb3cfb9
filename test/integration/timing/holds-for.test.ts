import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startChangingSite } from '../../support/changing-site.ts';
import { countersign } from '../../support/cli.ts';
import { signIn } from '../../support/dashboard.ts';
import { writeFiles } from '../../support/files.ts';
import { replay } from '../../support/histories.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';

const site = await startChangingSite();
const configure = () => ({ COUNTERSIGN_HTTP_ALLOW: site.host });
const product = await startProduct({ configure });
const crowded = await startProduct({ configure });
const { operator, ada, db, workspace, access, create, reaches, events, escalated, age } = product;

async function verified(criteria, result = 'done') {
  const id = await create({ criteria });
  await ada.claim(id);
  expect((await ada.complete(id, { result })).state).toBe('verified');
  return id;
}
async function live() {
  const page = site.page(200);
  return { page, id: await verified([page.check({ holds_for: '30d', name: 'live' })]) };
}
const named = async (kind) =>
  (await operator.audit()).findings.find((finding) => finding.kind === kind)?.task_ids ?? [];
const statuses = async (id) => (await events(id, 'rechecked')).map(({ data }) => data.status);

describe('holds_for', () => {
  test('a regression escalates, and closes when it holds again. The verdict never changes', async () => {
    const [page, once] = [site.page(200), site.page(200)];
    const id = await verified([once.check(), page.check({ holds_for: '30d', name: 'live' })]);
    const ledger = async () =>
      (
        await db.query(
          'select t.*, v.* from countersign.tasks t join countersign.verifications v on task_id = t.id where t.id = $1',
          [id],
        )
      ).rows;
    const [first, visits] = [await ledger(), once.visits];
    expect((await operator.get(id)).rechecks).toMatchObject({ count: 0, status: null });
    for (const _ of [1, 2]) await operator.sweep();
    expect((await operator.get(id)).rechecks).toMatchObject({ count: 2, status: 'holds' });

    page.status = 404;
    expect(await operator.sweep()).toMatchObject({ verified: true, rechecks: { regressed: 1, waiting: 0 } });
    await operator.sweep();
    expect(await operator.get(id)).toMatchObject({
      state: 'verified',
      rechecks: { status: 'regressed', checks: [{ name: 'live', status: 'fail' }] },
      escalations: [{ reason: 'regressed', detail: expect.stringMatching(/live: .*404/) }],
    });
    expect(await named('regressed')).toEqual([id]);

    page.status = 200;
    await operator.sweep();
    expect([await escalated(id), await named('regressed')]).toEqual([[], []]);
    expect(await statuses(id)).toEqual(['holds', 'regressed', 'holds']);
    expect([await ledger(), once.visits]).toEqual([first, visits]);
  });

  test('a recheck that cannot run is no regression, and no recovery', async () => {
    const [sound, broken] = [await live(), await live()];
    broken.page.status = 404;
    await operator.sweep();
    [sound.page.status, broken.page.status] = [429, 429];
    await operator.sweep();
    await reaches(sound.id, { rechecks: { status: 'error' }, escalations: [{ reason: 'check_error' }] });
    await reaches(broken.id, { rechecks: { status: 'regressed' }, escalations: [{ reason: 'regressed' }] });
    expect(await named('recheck_errors')).toEqual([sound.id]);
    expect((await events(sound.id, 'rechecked')).at(-1).summary).toContain('live could not run');
    [sound.page.status, broken.page.status] = [200, 200];
    await operator.sweep();
    await reaches(sound.id, { rechecks: { status: 'holds' }, escalations: [] });
  });

  test("a claim's folder that is removed escalates, and not again once an operator has resolved that", async () => {
    const folder = join(workspace, unique('worktree'));
    writeFiles(folder, { 'report.md': 'x' });
    const id = await create({
      criteria: [{ type: 'file_exists', path: 'report.md', holds_for: '1d' }],
    });
    await ada.claim(id, { workspace: folder });
    await ada.complete(id, { result: 'done' });
    rmSync(folder, { recursive: true });
    await operator.sweep();
    await reaches(id, { escalations: [{ reason: 'check_error', detail: expect.stringContaining('is not known') }] });
    await operator.resolveEscalations({ task_id: id }, 'It was merged');
    await operator.sweep();
    expect(await operator.get(id)).toMatchObject({ rechecks: { status: 'error', count: 2 }, escalations: [] });
  });

  test('it ends with its time, for each criterion', async () => {
    const [short, long] = [site.page(200), site.page(200)];
    const over = await verified([short.check({ holds_for: '100ms' })]);
    const mixed = await verified([short.check({ holds_for: '100ms' }), long.check({ holds_for: '1d' })]);
    const { verification } = await operator.get(mixed);
    await expect.poll(Date.now).toBeGreaterThan(Date.parse(verification.at) + 100);
    short.status = 404;
    await operator.sweep();
    await reaches(over, { rechecks: { count: 0 }, escalations: [] });
    await reaches(mixed, { rechecks: { count: 1, status: 'holds' }, escalations: [] });
  });

  test("it reads the first baseline and the result's fields", async () => {
    const [guarded, report] = [unique('guarded'), unique('report')];
    writeFiles(workspace, { [guarded]: 'as it was', [report]: 'findings' });
    const id = await verified(
      [
        { type: 'files_unchanged', paths: [guarded], holds_for: '1d' },
        { type: 'file_exists', path: '{{result.path}}', holds_for: '1d' },
      ],
      JSON.stringify({ path: report }),
    );
    await operator.sweep();
    await reaches(id, { rechecks: { status: 'holds' } });
    writeFiles(workspace, { [guarded]: 'edited' });
    rmSync(join(workspace, report));
    await operator.sweep();
    await reaches(id, { rechecks: { checks: [{ status: 'fail' }, { status: 'fail' }] } });
  });

  test('a resolved regression stays resolved for a while, and then escalates again', async () => {
    const { id, page } = await live();
    page.status = 404;
    await operator.sweep();
    await operator.resolveEscalations({ task_id: id }, 'Known');
    await operator.sweep();
    expect(await escalated(id)).toEqual([]);
    await db.query(`update countersign.escalations set closed_at = closed_at - interval '1 day' where task_id = $1`, [
      id,
    ]);
    await operator.sweep();
    expect(await escalated(id)).toEqual(['regressed']);
  });

  test('a failing check that an operator overrode is not watched', async () => {
    const id = await create({ criteria: [site.page(404).check({ holds_for: '1d' }), says('done')] });
    await ada.complete(id, { result: 'done' });
    await operator.approve(id, { reason: 'x', override: true });
    expect((await operator.get(id)).rechecks).toBeNull();
  });

  test('many tasks are each checked once, in histories that stay short and replay', async () => {
    const { operator, ada, create, services, env } = crowded;
    const page = site.page(200);
    const verify = async () =>
      ada.complete(await create({ criteria: [page.check({ holds_for: '1d' })] }), { result: 'x' });
    for (let batch = 0; batch < 5; batch++) await Promise.all(Array.from({ length: 10 }, verify));
    page.visits = 0;
    await operator.sweep();
    await expect
      .poll(async () => (await operator.audit()).rechecks)
      .toEqual({ holds: 50, regressed: 0, error: 0, waiting: 0 });
    expect(page.visits).toBe(50);

    const query = `WorkflowId = 'rechecks:${env.COUNTERSIGN_TASK_QUEUE}' and ExecutionStatus = 'ContinuedAsNew'`;
    const find = async () => (await services.temporal.workflow.list({ query })[Symbol.asyncIterator]().next()).value;
    await expect.poll(find).toBeDefined();
    const { workflowId, runId, historyLength } = await find();
    expect(historyLength).toBeLessThan(1000);
    await expect(
      replay(await services.temporal.workflow.getHandle(workflowId, runId).fetchHistory()),
    ).resolves.toBeUndefined();
  });

  test.each([
    [says('x'), "criteria\\[0\\].holds_for: has no meaning here.*only the agent's result"],
    [{ type: 'human_review' }, 'decided once'],
    [{ type: 'llm_eval', prompt: 'x' }, 'decided once'],
    [{ type: 'sql_changes', expect: [] }, 'would count all later work'],
  ])('it is refused on %j', (criterion, message) =>
    refusal(create({ criteria: [{ ...criterion, holds_for: '1d' }] }), 'invalid', message),
  );
});

describe('reopen', () => {
  test('it creates the next correction task with what broke, which is watched in its turn', async () => {
    const { id, page } = await live();
    page.status = 404;
    await operator.sweep();
    const [fix, key] = [`${id}.fix-1`, { idempotencyKey: unique('key') }];
    for (const _ of [1, 2])
      expect(await operator.reopen(id, { reason: 'Put it back' }, key)).toMatchObject({
        state: 'verified',
        correction_task_id: fix,
        verification: { verdict: 'PASS' },
      });
    await reaches(fix, {
      state: 'pending',
      feedback: [{ name: 'live' }, { name: 'reopened by olga', observed: 'Put it back' }],
    });
    await operator.sweep();
    await reaches(id, { rechecks: null, escalations: [] });
    expect(await named('regressed')).not.toContain(id);
    await refusal(operator.reopen(id, { reason: 'x' }), 'wrong_state', `continues in ${fix}`);

    page.status = 200;
    expect((await ada.complete(fix, { result: 'It is back' })).state).toBe('verified');
    page.status = 404;
    await operator.sweep();
    expect(await escalated(fix)).toEqual(['regressed']);
    expect((await operator.reopen(fix, { reason: 'Again' })).correction_task_id).toBe(`${id}.fix-2`);
  });

  test('it needs an operator, a reason and a verified task', async () => {
    const id = await verified([says('done')]);
    await refusal(ada.reopen(id, { reason: 'x' }), 'forbidden');
    await refusal(operator.reopen(id, {}), 'invalid', 'reason');
    await refusal(operator.reopen(await create(), { reason: 'x' }), 'wrong_state', 'pending, and must be verified');
    await refusal(operator.reopen((await operator.sweep()).id, { reason: 'x' }), 'wrong_state', 'belongs to a sweep');
  });

  test('a dependency on the task stays met, whatever becomes of its correction task', async () => {
    const id = await verified([says('done')]);
    const dependent = await create({ depends_on: [id] });
    await operator.reopen(id, { reason: 'x' });
    await operator.cancel(`${id}.fix-1`, { reason: 'x' });
    await reaches(dependent, { waiting_for: [], escalations: [] });
    await age(id, dependent);
    expect(await operator.sweep()).toMatchObject({ verified: true, escalated: { ids: [dependent] } });
  });

  test('the command line and the dashboard show a regression, and reopen its task', async () => {
    const [typed, clicked] = [await live(), await live()];
    [typed.page.status, clicked.page.status] = [404, 404];
    const options = { env: await access('olga', 'operator') };
    const cli = async (...args) => (await countersign(args, options)).stdout;
    expect(await cli('surveillance', 'run')).toMatch(/holds_for .*\d regressed/);
    expect(await cli('task', 'show', typed.id)).toMatch(/Rechecks\n +regressed at .*\n +fail +live/);
    expect(await cli('task', 'reopen', typed.id, '--reason', 'x')).toContain(`continues in ${typed.id}.fix-1`);

    const dashboard = await signIn(product);
    expect(await dashboard.read(`/tasks/${clicked.id}`)).toMatch(
      /decisions\/reopen[\s\S]*Rechecks[\s\S]*Rechecked: no longer true/,
    );
    expect(await dashboard.decide('reopen', clicked.id)).toBe(303);
    await reaches(`${clicked.id}.fix-1`, { state: 'pending' });
  });
});
