import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError } from '@temporalio/client';
import pMap from 'p-map';
import type { SweepFindings, SweepReport } from '../../core/contract/surveillance.ts';
import { messageOf } from '../../core/errors.ts';
import { SYSTEM, workflowId } from '../../core/names.ts';
import { sampleIds } from '../../core/rules/sweep-findings.ts';
import { transition } from '../../core/rules/transition.ts';
import { causesForEscalation } from '../../core/task/escalations.ts';
import { SWEEP_WORKFLOW } from '../../core/task/messages.ts';
import type { Task } from '../../core/task/task.ts';
import { excerpt } from '../../core/text.ts';
import { durationMs } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { transaction } from '../../store/database.ts';
import { lockDependencies, reconcileDependencyEscalations } from '../../store/dependencies.ts';
import {
  closeEscalations,
  escalate,
  importsWithUnreviewedTasks,
  reconcileImportEscalation,
  wasEscalatedSince,
} from '../../store/escalations.ts';
import { stableId } from '../../store/requests.ts';
import {
  closeSweepErrorsOfFinishedTasks,
  countBeingChecked,
  listReports,
  type OpenTask,
  openTasksAfter,
  type Sweep,
} from '../../store/sweeps.ts';
import { LOCK_TIMEOUT, lockTask } from '../../store/tasks.ts';
import { answerOnce, type Call, identifyRequest } from '../commands/idempotency.ts';
import { sendSystemCommand } from '../commands/send.ts';
import { runOnWorker, startWorkflow } from '../commands/workflows.ts';
import { SWEEP_TIMEOUT } from './sweep-schedule.ts';

const PAGE_SIZE = 100;
const CONCURRENT_TASKS = 8;
const DESCRIBE_DEADLINE_MS = 10_000;
const WAIT_FOR_CHECKS_MS = 10_000;
/** No sweep runs longer than this, so an older canary was left behind by a sweep that has ended. */
const ABANDONED_AFTER_MS = durationMs(SWEEP_TIMEOUT);

const REPORTS_SHOWN = 20;

type Finding = Exclude<keyof SweepFindings, 'examined'>;

export function runSweep(call: Call): Promise<SweepReport> {
  const request = identifyRequest(call, 'sweep');
  // The workflow id comes from the request, so a caller who lost the connection rejoins the same sweep on retry.
  const workflowId = `sweep-by-hand-${stableId(request)}`;
  return answerOnce(call, request, () =>
    runOnWorker(call.services, SWEEP_WORKFLOW, { workflowId, args: [], workflowExecutionTimeout: SWEEP_TIMEOUT }),
  );
}

export async function showSweeps({ db }: Services): Promise<{ items: SweepReport[] }> {
  return { items: await listReports(db, REPORTS_SHOWN) };
}

export async function sweepPage(
  services: Services,
  sweep: Sweep,
  cursor: string,
): Promise<{ findings: SweepFindings; next: string | null }> {
  const { db } = services;
  const tasks = await openTasksAfter(db, sweep, cursor, PAGE_SIZE);
  const found = await pMap(tasks, (task) => sweepOrEscalate(services, sweep, task), { concurrency: CONCURRENT_TASKS });
  const idsOf = (finding: Finding): string[] =>
    tasks.filter((_, index) => found[index]?.includes(finding)).map(({ id }) => id);
  const rechecked = idsOf('rechecked');

  // Wait briefly, so that quick verdicts are in before the report is read. Slow checks continue in the background.
  const giveUpAt = Date.now() + WAIT_FOR_CHECKS_MS;
  while (rechecked.length > 0 && Date.now() < giveUpAt && (await countBeingChecked(db, rechecked)) > 0)
    await sleep(100);

  const next = tasks.length === PAGE_SIZE ? (tasks.at(-1)?.position ?? null) : null;
  if (next === null) {
    await closeSweepErrorsOfFinishedTasks(db);
    for (const id of await importsWithUnreviewedTasks(db))
      await transaction(db, (tx) => reconcileImportEscalation(tx, id, sweep.idle_before));
  }
  return {
    next,
    findings: {
      examined: tasks.filter((task) => !task.hidden).length,
      rechecked: sampleIds(rechecked),
      escalated: sampleIds(idsOf('escalated')),
      restarted: sampleIds(idsOf('restarted')),
      errors: sampleIds(idsOf('errors')),
    },
  };
}

/** An error on one task does not stop the sweep: the task is escalated directly, without its workflow. */
async function sweepOrEscalate(services: Services, sweep: Sweep, task: OpenTask): Promise<Finding[]> {
  try {
    const found = await (task.hidden ? cancelIfAbandoned(services, task) : sweepTask(services, sweep, task));
    await closeEscalations(services.db, task.id, ['sweep_error']);
    return found;
  } catch (error) {
    const detail = excerpt(`Surveillance could not handle it: ${messageOf(error)}`, 1000);
    if (!task.hidden) await transaction(services.db, (tx) => escalate(tx, task, [{ reason: 'sweep_error', detail }]));
    return ['errors'];
  }
}

async function sweepTask(services: Services, sweep: Sweep, task: OpenTask): Promise<Finding[]> {
  const found: Finding[] = [];
  const now = Date.now();
  if (!(await hasRunningWorkflow(services, task))) {
    await startWorkflow(services, task);
    found.push('restarted');
  }

  const wasReady = task.ready_since === null || task.ready_since <= sweep.idle_before;
  const command = { type: 'sweep', actor: null, idle_before: wasReady ? sweep.idle_before : null } as const;
  const preview = transition(task, command, now);
  if ('events' in preview && preview.events.length > 0) {
    // Throws if the workflow is running but does not answer.
    const receipt = await sendSystemCommand(services, task, command);
    if (task.review) found.push('rechecked');
    if (receipt.status === 'recorded' && receipt.events.some(({ type }) => type === 'escalated'))
      found.push('escalated');
  }

  if (await escalateAgain(services, sweep, task)) found.push('escalated');
  return found;
}

/** Escalates a task again if it is still stuck after an operator resolved its escalation. */
async function escalateAgain({ db }: Services, sweep: Sweep, task: Task): Promise<boolean> {
  const causes = causesForEscalation(task);
  if (causes.length === 0 && task.waiting_for.length === 0) return false;
  if (await wasEscalatedSince(db, task.id, sweep.idle_before)) return false;
  return transaction(
    db,
    async (tx) => {
      if ((await lockTask(tx, task.id)) !== task.revision) return false;
      if (task.waiting_for.length > 0) {
        await lockDependencies(tx);
        await reconcileDependencyEscalations(tx, task.root_id);
      }
      await escalate(tx, task, causes);
      return wasEscalatedSince(tx, task.id, sweep.idle_before);
    },
    LOCK_TIMEOUT,
  );
}

async function cancelIfAbandoned(services: Services, task: Task): Promise<Finding[]> {
  if (Date.now() - Date.parse(task.created_at) > ABANDONED_AFTER_MS) {
    await sendSystemCommand(services, task, { type: 'cancel', actor: SYSTEM, reason: 'Its sweep has ended.' });
  }
  return [];
}

async function hasRunningWorkflow({ temporal }: Services, task: Task): Promise<boolean> {
  try {
    const handle = temporal.workflow.getHandle(workflowId(task.id));
    const { status } = await temporal.withDeadline(Date.now() + DESCRIBE_DEADLINE_MS, () => handle.describe());
    return status.name === 'RUNNING';
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}
