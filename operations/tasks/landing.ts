// The server's part of `land`. The command line makes the merge and moves the branch, since only it has the user's git.
import type { ActionBody } from '../../core/contract/requests.ts';
import type { DryRun, Feedback, TaskView } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { answersOf, withAnswers } from '../../core/task/answers.ts';
import { summary } from '../../core/task/captions.ts';
import { checkRequest, pinned, split } from '../../core/task/check-request.ts';
import { runsInCheckout } from '../../core/task/commit.ts';
import { shortId } from '../../core/task/commit-text.ts';
import { mergeEvent } from '../../core/task/events.ts';
import type { FailedLanding } from '../../core/task/landing.ts';
import { DRY_RUN_WORKFLOW, roundTimeoutMs } from '../../core/task/messages.ts';
import { decidingQuestions } from '../../core/task/questions.ts';
import { refuseIfRedacted } from '../../core/task/redaction.ts';
import type { Task } from '../../core/task/task.ts';
import { describeChecks } from '../../core/task/verdict.ts';
import { workspaceForDryRun } from '../../core/task/workspace.ts';
import { listSome } from '../../core/text.ts';
import { appendEvents } from '../../store/events.ts';
import { stableId } from '../../store/requests.ts';
import { runForCaller } from '../commands/awaited-runs.ts';
import { answerOnce, type Call, identifyRequest, partOf } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { whyNotCounted } from './gate.ts';
import { taskView } from './views.ts';

type Merge = ActionBody<'check-merge'>;

const CONFLICTS_SHOWN = 20;

/** Records a merge that passes the task's checks, for `gate`. Any other reopens the task, as `correction_task_id` shows. */
export function checkMerge(call: Call, id: string, merge: Merge): Promise<TaskView> {
  const { services, caller } = call;
  const request = identifyRequest(call, 'check-merge', id, merge);
  return answerOnce(call, request, async () => {
    const task = await requireLandable(call, id);
    const { branch, tip, commit, conflicts = [] } = merge;
    if (!commit) {
      const observed = `conflicts in ${listSome(conflicts, CONFLICTS_SHOWN)}`;
      return sendBack(call, task, { branch, tip, cause: 'conflict' }, [
        { name: `merge with ${branch}`, expected: 'no conflict', observed },
      ]);
    }

    const { git, checks: found } = await runChecks(call, task, { ...merge, commit }, stableId(request));
    const broken = found.find(({ status }) => status === 'error');
    if (broken || !git?.tree) {
      const cause = broken ? `${broken.name} could not run: ${broken.observed}` : 'the worker did not find its commit';
      refuse('unavailable', `The merge of ${task.id} with ${branch} has no verdict, since ${cause}`);
    }
    const checks = found.map((check) => withAnswers(check, answersOf(task)));
    const open = checks.filter(({ status }) => status !== 'pass');
    if (open.length === 0) {
      await appendEvents(services.db, task.id, [
        mergeEvent(caller.name, { branch, tip, commit, tree: git.tree }, checks),
      ]);
      return taskView(services, task);
    }
    if (merge.adds_tests) {
      const advice = 'The task stays verified. Land it without them, and add them by hand from its evidence.';
      refuse(
        'wrong_state',
        `With the tester's tests, it does not pass ${listSome(open.map(({ name }) => name))}. ${advice} ${describeChecks(open)}`,
      );
    }
    const onlyAsks = decidingQuestions(checks).length > 0;
    const feedback = open
      .filter(({ question }) => onlyAsks || !question)
      .map(({ name, expected, observed, question }) => ({
        name,
        expected,
        observed: question ? `a new question: ${question}\n${observed}` : observed,
      }));
    return sendBack(call, task, { branch, tip, tree: git.tree, cause: onlyAsks ? 'question' : 'failure' }, feedback);
  });
}

async function requireLandable({ services }: Call, id: string): Promise<Task> {
  const task = await requireTask(services, id);
  if (task.state !== 'verified') refuse('wrong_state', `Cannot land ${task.id}: it is ${task.state}, not verified.`);
  if (!task.commit) refuse('wrong_state', `Cannot land ${task.id}: it lacks "commit: true".`);
  refuseIfRedacted(task, 'land');
  const cause = whyNotCounted(task, true);
  return cause ? refuse('wrong_state', `Cannot land ${task.id}: ${cause}.`) : task;
}

/** A merge changes only files, so what the verdict found of the result, a database or a service stands. */
function runChecks(call: Call, task: Task, merge: Merge & { commit: string }, key: string): Promise<DryRun> {
  const request = checkRequest(task, 'dry run');
  const [items] = split(request.items, runsInCheckout);
  const result = { task_id: task.id, attempt: task.attempts };
  const here = { ...request, items, result, ...workspaceForDryRun(task, merge.workspace) };
  return runForCaller<DryRun>(call, DRY_RUN_WORKFLOW, {
    quota: call.services.quotas.dryRuns,
    task,
    workflowId: `merge:${task.id}:${key.slice(0, 12)}`,
    args: [pinned(here, { base: merge.tip, head: merge.commit })],
    workflowExecutionTimeout: roundTimeoutMs(task),
    staticSummary: summary(`Merge with ${merge.branch}: ${task.title}`),
  });
}

async function sendBack(call: Call, task: Task, landing: FailedLanding, found: Feedback[]): Promise<TaskView> {
  const { branch, tip } = landing;
  const reason = `it was verified alone, and did not land on ${branch} at ${shortId(tip)}`;
  const command = { type: 'reopen', actor: call.caller.name, reason, regressions: found, landing } as const;
  const request = identifyRequest(partOf(call, 'reopen'), task.id, landing);
  return taskView(call.services, await runCommand(call, task.id, request, () => command));
}
