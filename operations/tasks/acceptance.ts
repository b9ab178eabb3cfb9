// Takes a tester's tests, and gives them back to whoever may read them.
import type { AcceptanceTests, TestFile } from '../../core/contract/acceptance.ts';
import type { ActionBody } from '../../core/contract/requests.ts';
import type { TaskView } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { transition } from '../../core/rules/transition.ts';
import { type Tester, TRIAL_WORKFLOW, type TrialOutcome, testSuitesOf } from '../../core/task/acceptance.ts';
import { summary } from '../../core/task/captions.ts';
import { checkRequest } from '../../core/task/check-request.ts';
import type { Command } from '../../core/task/commands.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { roundTimeoutMs } from '../../core/task/messages.ts';
import type { Task } from '../../core/task/task.ts';
import { storable } from '../../core/text.ts';
import { maskToStore } from '../../runtime/masking.ts';
import { pack, unpack } from '../../runtime/packing.ts';
import { deleteUnusedTestFiles, findTestFiles, insertTestFiles } from '../../store/acceptance.ts';
import type { Queryable } from '../../store/database.ts';
import { stableId } from '../../store/requests.ts';
import { runForCaller } from '../commands/awaited-runs.ts';
import { type Call, identifyRequest } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { taskView } from './views.ts';

/** The holder's word stands only for who wrote the tests. What they do at the base is measured here. */
export async function addTests(call: Call, id: string, body: ActionBody<'add-tests'>): Promise<TaskView> {
  const { services, caller } = call;
  const { tester: name, files, outcome = 'wrote', reason, claim_id } = body;
  const claimant = { actor: caller.name, claim_id };

  async function commandFor(task: Task): Promise<Command<'add_tests'>> {
    const tester: Tester = { name, outcome, reason, tests: [] };
    const command = { type: 'add_tests', ...claimant, tester } as const;
    if (!files) return command;
    // No code runs for a caller whose tests would be refused.
    const decision = transition(task, command, Date.now());
    if ('refusal' in decision) refuse(decision.refusal.code, decision.refusal.message);
    const stated = maskToStore(services.settings, storable(body.interface ?? '')) || undefined;
    return { ...command, tester: await tryAtBase(call, task, { ...tester, interface: stated }, files) };
  }
  return taskView(
    services,
    await runCommand(call, id, identifyRequest(call, 'add-tests', id, body), commandFor, claimant),
  );
}

async function tryAtBase(call: Call, task: Task, tester: Tester, files: TestFile[]): Promise<Tester> {
  const { db, quotas } = call.services;
  const suites: unknown[] = testSuitesOf(task.criteria);
  if (suites.length === 0 || !task.baseline?.base)
    refuse(
      'wrong_state',
      `${task.id} has no proof after a junit criterion with test_files, so nothing would run the tests.`,
    );
  const digest = await insertTestFiles(db, task.root_id, await pack(files));
  const request = checkRequest(task, 'dry run');
  const items = request.items.filter(({ criterion }) => suites.includes(criterion));
  const words = [task.title, task.description, ...Object.values(task.params), tester.interface].join('\n');
  const found = await runForCaller<TrialOutcome | Finding>(call, TRIAL_WORKFLOW, {
    quota: quotas.dryRuns,
    task,
    // A retry of the request joins the workflow that is already running.
    workflowId: `check:${task.id}:${stableId(digest, words).slice(0, 12)}`,
    args: [{ ...request, items, acceptance: { ...tester, digest } }, words],
    workflowExecutionTimeout: roundTimeoutMs(task),
    staticSummary: summary(`The tester's tests at the base: ${task.title}`),
  });
  if ('tests' in found) return { ...tester, digest, tests: found.tests };
  await deleteUnusedTestFiles(db, task.root_id, digest);
  if ('objection' in found) refuse('invalid', found.objection);
  refuse('wrong_state', `The tests could not be run at the base.\n${found.observed}`);
}

/** Undefined if the task has none. */
export async function readAcceptanceTests(
  db: Queryable,
  { root_id, tester }: Task,
): Promise<AcceptanceTests | undefined> {
  if (!tester?.digest) return undefined;
  const files = (await unpack(await findTestFiles(db, root_id, tester.digest))) as TestFile[];
  return {
    tester: tester.name,
    tests: tester.tests.map(({ name, path, at_base, dropped = false }) => ({ name, path, at_base, dropped })),
    files: files.filter(({ path }) => tester.tests.some((test) => test.path === path)),
  };
}
