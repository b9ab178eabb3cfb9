import type { ClaimedTask, TaskDetail, TaskView, Wait } from '../../core/contract/responses.ts';
import type { RoutineView } from '../../core/contract/routines.ts';
import { withDefaults } from '../../core/contract/task-fields.ts';
import { workflowId } from '../../core/names.ts';
import { testerView } from '../../core/task/acceptance.ts';
import { expectationOf, needsWorkspace, withoutTraits } from '../../core/task/criteria.ts';
import { namesUsedBy, WHOLE_RESULT } from '../../core/task/placeholders.ts';
import { openQuestions } from '../../core/task/questions.ts';
import { isFinal } from '../../core/task/states.ts';
import {
  agentOf,
  attemptsLeft,
  awaitsApproval,
  awaitsFirstClaim,
  type Baseline,
  isBlocked,
  isExhausted,
  liveClaim,
  type Task,
} from '../../core/task/task.ts';
import { failedAsOldWork } from '../../core/task/verdict.ts';
import { waitingUntil } from '../../core/task/within.ts';
import { listSome } from '../../core/text.ts';
import type { Services } from '../../runtime/services.ts';
import { findAmenders } from '../../store/amendments.ts';
import type { Queryable } from '../../store/database.ts';
import { findRegressed, type StoredRechecks } from '../../store/rechecks.ts';
import type { StoredRoutine } from '../../store/routines.ts';

/** What views say of tasks that is not in their rows, by task id. */
interface Marks {
  amenders: Map<string, string[]>;
  regressed: Set<string>;
}

/** Inside a transaction, pass it as `db`: waiting there for a second connection could exhaust the pool. */
export async function taskView(services: Services, task: Task, db: Queryable = services.db): Promise<TaskView> {
  return viewOf(services, task, await marksOf(db, [task]));
}

import { dashboardLink } from '../alerts/payloads.ts';

export async function taskViews(services: Services, tasks: Task[]): Promise<TaskView[]> {
  const marks = await marksOf(services.db, tasks);
  return tasks.map((task) => viewOf(services, task, marks));
}

async function marksOf(db: Queryable, tasks: Task[]): Promise<Marks> {
  const [amenders, regressed] = await Promise.all([findAmenders(db, tasks), findRegressed(db, tasks)]);
  return { amenders, regressed };
}

/** Leaves out the claim's id, which only its holder may know. */
function viewOf({ settings }: Services, task: Task, { amenders, regressed }: Marks): TaskView {
  const { baseline, verification } = task;
  const claim = liveClaim(task);
  const workflow = encodeURIComponent(workflowId(task.id));
  return {
    id: task.id,
    title: task.title,
    ...withDefaults(task),
    state: task.state,
    agent: agentOf(task),
    assignee: task.assignee,
    holder: claim?.agent ?? null,
    lease_expires_at: claim?.expires_at ?? null,
    attempts: task.attempts,
    attempts_left: attemptsLeft(task),
    criteria: task.criteria.map(withoutTraits),
    expectations: task.criteria.map(expectationOf),
    date: task.date,
    placeholders: namesUsedBy(task.criteria).filter((name) => name !== WHOLE_RESULT),
    criteria_revision: task.criteria_revision,
    waiting_for: task.waiting_for,
    waits: waitOf(task),
    due_at: task.due_at,
    overdue: task.overdue,
    ...(regressed.has(task.id) && { regressed: true }),
    redo_cause: task.redo_cause,
    worktree: (task.criteria.some(needsWorkspace) && task.worktree) || null,
    baseline: baseline && !awaitsFirstClaim(task) ? baselineView(task.id, baseline) : null,
    ...(task.tester && { tester: testerView(task.tester) }),
    stop_reason: task.stop_reason,
    verification: verification && {
      ...verification,
      amended_by: amenders.get(task.id) ?? [],
    },
    waiting_until: waitingUntil(task),
    feedback: task.feedback,
    root_id: task.root_id,
    correction_task_id: task.correction_task_id,
    routine_id: task.routine_id,
    imported: task.import_id !== null,
    metadata: task.metadata,
    redacted_at: task.redacted_at,
    dashboard_url: dashboardLink(settings, task.id),
    workflow_url: `${settings.temporalUiUrl}/namespaces/${encodeURIComponent(settings.namespace)}/workflows/${workflow}`,
    created_at: task.created_at,
    updated_at: task.updated_at,
    started_at: task.started_at,
  };
}

function baselineView(id: string, { base, landing, ...baseline }: Baseline): TaskView['baseline'] {
  const { taken_at, passed_before_work, passed, warnings } = baseline;
  return {
    ...{ taken_at, passed_before_work, passed, warnings },
    base_commit: base?.commit,
    starts_from: base?.starts_from,
    target: base?.target?.branch,
    failed_landing: landing?.task_id === id ? { cause: landing.cause, head: landing.head } : undefined,
  };
}

export async function claimedView(services: Services, task: Task): Promise<ClaimedTask> {
  if (!task.claim) throw new Error(`${task.id} was claimed and has no claim`);
  return { ...(await taskView(services, task)), claim_id: task.claim.id };
}

export function rechecksView({ failures, checks, ...rest }: StoredRechecks): TaskDetail['rechecks'] {
  return { ...rest, checks: Object.values(checks) };
}

export function routineView(routine: StoredRoutine): RoutineView {
  const { id, job, cron, every, time_zone, paused, metadata, occurrences, missed, created_at } = routine;
  return {
    id,
    title: job.title,
    ...withDefaults(job),
    criteria: job.criteria.map(withoutTraits),
    ...{ cron, every, time_zone, paused, metadata, occurrences, missed, created_at },
    current_task_id: routine.current_task_id,
    current_state: routine.current_state,
    imported: routine.import_id !== null,
  };
}

/** Why nobody is working on an unfinished task. Null while an agent is, and once the task has ended. */
function waitOf(task: Task): Wait | null {
  if (isFinal(task.state)) return null;
  if (isBlocked(task)) return { on: 'blocked', detail: task.stop_reason ?? '' };
  if (task.waiting_for.length > 0 && task.state !== 'pending_review')
    return { on: 'dependency', detail: listSome(task.waiting_for) };
  const decision = neededDecision(task);
  if (decision !== undefined) return { on: 'person', detail: decision };
  if (task.review) return { on: 'checks', detail: task.review.waiting ? 'a check needs more time' : 'under way' };
  return liveClaim(task) ? null : { on: 'agent', detail: task.assignee ?? 'any' };
}

function neededDecision(task: Task): string | undefined {
  if (task.state === 'done') return 'imported unreviewed';
  if (awaitsApproval(task))
    return openQuestions(task)
      .map(({ question }) => question)
      .join(' ');
  if (task.review?.gave_up) return 'a check cannot run';
  if (task.review?.due_at === null && failedAsOldWork(task)) return 'old work fails a check';
  if (task.redo_cause) return 'redo is manual';
  return isExhausted(task) ? 'no attempt left' : undefined;
}
