import { setTimeout as sleep } from 'node:timers/promises';
import type { RecheckReport } from '../../core/contract/surveillance.ts';
import { sampleIds } from '../../core/rules/sweep-findings.ts';
import { type CheckRequest, lookRequest } from '../../core/task/check-request.ts';
import { recheckEvent } from '../../core/task/events.ts';
import {
  afterRecheck,
  type ChecksByPosition,
  positionsToRecheck,
  type RecheckState,
  withAnswers,
} from '../../core/task/holds-for.ts';
import { RECHECKS_WORKFLOW } from '../../core/task/messages.ts';
import { asks, describeQuestions } from '../../core/task/questions.ts';
import type { Task } from '../../core/task/task.ts';
import { describeChecks } from '../../core/task/verdict.ts';
import { excerpt } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { type Queryable, transaction } from '../../store/database.ts';
import { escalate, wasEscalatedSince } from '../../store/escalations.ts';
import { appendEvents } from '../../store/events.ts';
import {
  closeRecheckEscalation,
  countRechecks,
  type DueRecheck,
  dueRechecks,
  findRechecks,
  listRechecked,
  saveRecheck,
} from '../../store/rechecks.ts';
import { LOCK_TIMEOUT, lockTask } from '../../store/tasks.ts';
import { requireTask } from '../commands/task-lookup.ts';

/** Rechecks that take longer go on after the sweep, which must not become late because of them. */
const SWEEP_WAITS_MS = 60_000;
const POLL_MS = 250;

/** Has the tasks with `holds_for` checked again. One workflow does that for all sweeps, so that slow checks never pile up. */
export async function runRechecks({ db, temporal, settings }: Services): Promise<RecheckReport> {
  const giveUpAt = Date.now() + SWEEP_WAITS_MS;
  while (Date.now() < giveUpAt && (await dueRechecks(db, 1)).length > 0) {
    // Started on each pass, since an earlier sweep's run may have been just about to end.
    await temporal.workflow.start(RECHECKS_WORKFLOW, {
      workflowId: `rechecks:${settings.taskQueue}`,
      taskQueue: settings.taskQueue,
      workflowIdConflictPolicy: 'USE_EXISTING',
      staticSummary: 'Check that verified work still holds',
    });
    await sleep(POLL_MS);
  }
  return {
    ...(await countRechecks(db)),
    regressed_ids: sampleIds(await listRechecked(db, 'regressed')).ids,
    error_ids: sampleIds(await listRechecked(db, 'error')).ids,
  };
}

export async function planRecheck(services: Services, { task_id, sweep_at }: DueRecheck): Promise<CheckRequest> {
  const task = await requireTask(services, task_id);
  return lookRequest(task, positionsToRecheck(task, sweep_at));
}

/** Safe to repeat. Does nothing if the task has been reopened meanwhile. */
export async function recordRecheck(services: Services, due: DueRecheck, checks: ChecksByPosition): Promise<void> {
  const task = await requireTask(services, due.task_id);
  const found = withAnswers(task, checks);
  await transaction(
    services.db,
    async (tx) => {
      await lockTask(tx, task.id);
      const before = await findRechecks(tx, task.id);
      const after = before && afterRecheck(before, found);
      if (!after || !(await saveRecheck(tx, due, after))) return;
      // Only a change is an event, so that a year of sweeps does not fill the timeline.
      if (outcomeKey(before) !== outcomeKey(after)) await appendEvents(tx, task.id, [recheckEvent(after, found)]);
      // Once for each spell of errors and each new question: a folder that was removed stays away, and an operator who
      // resolves that has the last word.
      if (after.status !== 'error' || before.status !== 'error' || hasNewQuestion(before, found)) {
        await closeRecheckEscalation(tx, task, 'check_error');
        if (after.status === 'error') await openError(tx, task, found);
      }
      if (after.status !== 'regressed') return closeRecheckEscalation(tx, task, 'regressed');
      const isNew = Object.keys(after.failures).some((position) => !(position in before.failures));
      const failsNow = Object.values(found).some(({ status }) => status === 'fail');
      if (isNew || (failsNow && !(await wasEscalatedLately(services, tx, task)))) await openRegression(tx, task, after);
    },
    LOCK_TIMEOUT,
  );
}

function outcomeKey({ checks }: RecheckState): string {
  return String(Object.values(checks).map(({ status }) => status));
}

function hasNewQuestion({ checks }: RecheckState, found: ChecksByPosition): boolean {
  return Object.entries(found).some(
    ([position, check]) => asks(check) && check.question !== checks[Number(position)]?.question,
  );
}

/** As for a stuck task, an escalation that an operator resolved opens again if its cause lasts. */
function wasEscalatedLately({ settings }: Services, tx: Queryable, { id }: Task): Promise<boolean> {
  return wasEscalatedSince(tx, id, timestamp(Date.now() - settings.stuckAfterMs));
}

function openError(tx: Queryable, task: Task, found: ChecksByPosition): Promise<void> {
  const unsettled = Object.values(found).filter(({ status }) => status !== 'pass');
  const questions = describeQuestions(unsettled.filter(asks));
  const detail = [
    'It is verified, and whether that still holds is not known.',
    questions && `If the answer is no, reopen it: ${questions}`,
    describeChecks(unsettled.filter((check) => !asks(check))),
  ]
    .filter(Boolean)
    .join(' ');
  return escalate(tx, task, [{ reason: 'check_error', detail: excerpt(detail, 2000) }]);
}

function openRegression(tx: Queryable, task: Task, { failures }: RecheckState): Promise<void> {
  const detail = `Verified at ${task.verification?.at}, and no longer true. ${describeChecks(Object.values(failures))}`;
  return escalate(tx, task, [{ reason: 'regressed', detail: excerpt(detail, 2000) }]);
}
