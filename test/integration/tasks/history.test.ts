import { defaultPayloadConverter } from '@temporalio/common';
import { describe, expect, test } from 'vitest';
import { summary } from '../../../core/task/captions.ts';
import { byteLength } from '../../../core/text.ts';
import { startRunner } from '../../../workers/runner.ts';
import { readCheckSettings } from '../../../workers/settings.ts';
import { writeFiles } from '../../support/files.ts';
import { replay } from '../../support/histories.ts';
import { noSandbox, says, startProduct, unique } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';
import { STORIES } from '../../support/stories.ts';

const product = await startProduct({
  configure: async () => ({ COUNTERSIGN_JUDGE: 'heuristic', COUNTERSIGN_ALLOW_COMMANDS: 'true' }),
});
const debugged = await startProduct({ configure: async () => ({ COUNTERSIGN_WORKFLOW_STACKS: 'true' }) });
const { ada, as, services, create, workflow, reaches } = product;

const decode = (payload) => defaultPayloadConverter.fromPayload(payload);

async function replayFound(condition) {
  const query = `${condition} and TaskQueue = '${product.env.COUNTERSIGN_TASK_QUEUE}' and ExecutionStatus = 'Completed'`;
  const find = async () => (await services.temporal.workflow.list({ query })[Symbol.asyncIterator]().next()).value;
  await expect.poll(find).toBeDefined();
  const history = await services.temporal.workflow.getHandle((await find()).workflowId).fetchHistory();
  await expect(replay(history)).resolves.toBeUndefined();
}

describe('replay', () => {
  test.each(Object.keys(STORIES))('the history of a task that was %s just now', async (name) => {
    const handle = workflow(await STORIES[name](product));
    await handle.result();
    const history = await handle.fetchHistory();
    await expect(replay(history)).resolves.toBeUndefined();
  });

  test('the histories of a sweep and of a routine firing just now', async () => {
    const { id } = await product.operator.createRoutine({
      title: 'Daily',
      cron: '@daily',
      paused: true,
      criteria: [says('x')],
    });
    await Promise.all([product.operator.triggerRoutine(id), product.operator.sweep()]);
    for (const type of ['sweep', 'routine']) await replayFound(`WorkflowType = '${type}'`);
  });

  test('those of a baseline, a dry run and a task with a runner, a command and a judge', async ({ onTestFinished }) => {
    const settings = readCheckSettings({}, { workspace: product.workspace, allowCommands: true, sandbox: !noSandbox });
    const runner = await startRunner('box', services.settings, settings, services.criteria, services.log);
    onTestFinished(runner.stop);
    const id = await create({
      runner: 'box',
      criteria: [
        { type: 'file_exists', path: 'report.md', fresh: true },
        { type: 'sql_unchanged', query: 'select 1' },
        { type: 'command', run: 'true' },
        { type: 'llm_eval', prompt: 'It is a report.', evidence: { files: ['report.md'] } },
      ],
    });
    await ada.claim(id);
    await ada.check(id);
    writeFiles(product.workspace, { 'report.md': '# Findings' });
    expect(await ada.complete(id, { result: 'It is written. '.repeat(8) })).toMatchObject({ state: 'verified' });
    for (const prefix of ['baseline', 'check', 'task']) {
      await replayFound(`WorkflowId starts_with '${prefix}:${id}'`);
    }
  });

  test('those of a probe, a task with a commit, and rechecks', async () => {
    const repository = createRepository(product.workspace, { 'notes.md': 'to do' });
    const id = await create({
      commit: true,
      workspace: repository.name,
      criteria: [
        { type: 'command', run: 'test -f report.md' },
        { type: 'files_unchanged', paths: ['notes.md'] },
        { type: 'sql_count', query: 'select 1', min: 1, holds_for: '1h' },
      ],
    });
    await product.operator.probe({ task_id: id });
    await ada.claim(id);
    repository.commit({ 'report.md': '# Findings' });
    expect(await ada.complete(id, { result: 'Committed.' })).toMatchObject({ state: 'verified' });
    await product.operator.sweep();
    for (const prefix of ['probe', 'baseline', 'task']) {
      await replayFound(`WorkflowId starts_with '${prefix}:${id}'`);
    }
    await replayFound(`WorkflowType = 'rechecks'`);
  });

  test('a history that the code does not follow is caught', async () => {
    const handle = workflow(await STORIES.corrected(product));
    await handle.result();
    const history = await handle.fetchHistory();
    const [scheduled] = history.events.flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
    scheduled.activityType.name = 'somethingElse';
    await expect(replay(history)).rejects.toThrow(/nondeterminism/i);
  });
});

describe('what the Web UI is given', () => {
  test('the title, each step by name, and which check failed and why', async () => {
    const id = await create({
      title: 'Tidy the index',
      criteria: [says('alpha'), { ...says('beta'), name: 'mentions beta' }],
    });
    await ada.complete(id, { result: 'alpha' });
    await ada.complete(id, { result: 'alpha beta' });
    await workflow(id).result();
    const { events } = await workflow(id).fetchHistory();

    const captioned = events.filter((event) => event.userMetadata?.summary && !event.timerCanceledEventAttributes);
    expect(captioned.map((event) => decode(event.userMetadata.summary))).toEqual([
      'Tidy the index',
      `Read ${id} from the ledger`,
      'Claimed by ada → ada says done (attempt 1) → Under review',
      'Check attempt 1: result_contains #1, mentions beta',
      'PARTIAL: mentions beta: expected a result with "beta", observed no match in "alpha"',
      'Lease of 1h',
      'Resumed by ada → ada says done (attempt 2) → Under review',
      'Check attempt 2: result_contains #1, mentions beta',
      'PASS: 2 checks passed',
    ]);
    const markers = events.flatMap((event) => event.markerRecordedEventAttributes?.details.data.payloads ?? []);
    expect(markers.map((marker) => decode(marker).activity_type)).toEqual([
      'loadTask',
      'submitted',
      'PARTIAL',
      'submitted',
      'PASS',
    ]);
  });

  test('state, agent and verdict to search by', async () => {
    const name = unique('agent');
    const agent = await as(name);
    const [waiting, partial, passed] = [await create({ agent: name }), await create(), await create()];
    await agent.complete(partial, { result: 'alpha' });
    await agent.complete(passed, { result: 'alpha beta' });
    const search = (condition) => async () => {
      const found = [];
      for await (const { workflowId } of services.temporal.workflow.list({
        query: `CountersignAgent = '${name}' and ${condition}`,
      }))
        found.push(workflowId);
      return found;
    };
    await expect.poll(search(`CountersignState = 'pending'`)).toEqual([`task:${waiting}`]);
    await expect.poll(search(`CountersignState = 'verified'`)).toEqual([`task:${passed}`]);
    await expect.poll(search(`CountersignVerdict = 'PARTIAL'`)).toEqual([`task:${partial}`]);
  });

  test('a call stack, if the worker is told to keep them', async () => {
    const stackOf = async ({ create, ada, workflow }) =>
      workflow((await ada.claim(await create())).id).query('__stack_trace');
    expect(await stackOf(debugged)).toMatch(/sleepUntil \(.*workflows\/task\.[jt]s/);
    expect(await stackOf(product)).not.toContain('sleepUntil');
  });

  test("agents' text with its Markdown escaped, within 200 bytes", () => {
    expect(summary('# ![a](http://b) <i>\n*c* _d_ e_f')).toBe(String.raw`\# !\[a\](http\://b) \<i\> \*c\* \_d\_ e_f`);
    const long = summary('😀*'.repeat(300));
    expect([byteLength(long) <= 200, long.isWellFormed()]).toEqual([true, true]);
  });
});

test('the workflow continues as new before its history grows long, and loses nothing', async () => {
  const id = await create();
  const { claim_id } = await ada.claim(id);
  const key = { idempotencyKey: unique('key') };
  await ada.complete(id, { result: 'alpha', claim_id }, key);
  const { runId } = await workflow(id).describe();
  await Promise.all(Array.from({ length: 120 }, () => ada.heartbeat(id, { claim_id })));

  const firstRun = services.temporal.workflow.getHandle(`task:${id}`, runId);
  const { status, historyLength } = await firstRun.describe();
  expect(status.name).toBe('CONTINUED_AS_NEW');
  expect(historyLength).toBeLessThan(600);
  await expect(replay(await firstRun.fetchHistory())).resolves.toBeUndefined();

  await ada.complete(id, { result: 'alpha', claim_id }, key);
  await ada.complete(id, { result: 'alpha beta', claim_id });
  await reaches(id, { state: 'verified', attempts: 2 });
});
