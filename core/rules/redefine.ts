// The part of an amendment that sets the fields of a task's file, other than its criteria and dependencies.
import type { CheckedField } from '../contract/task-fields.ts';
import { refuse } from '../errors.ts';
import type { Redefinition } from '../task/commands.ts';
import { needsBaseline, withoutTraits } from '../task/criteria.ts';
import { namesUsedBy } from '../task/placeholders.ts';
import { awaitsFirstClaim, fewestAttempts, type Task } from '../task/task.ts';
import { markIfOverdue } from './due.ts';
import type { StepBuilder } from './step-builder.ts';

/** The fields whose definition says `checked`. Named again, since a workflow cannot load their schemas. */
const CHECKED: Record<CheckedField, true> = {
  params: true,
  commit: true,
  setup: true,
  hidden_files: true,
  runner: true,
  workspace: true,
};

export function changesChecks(fields: Redefinition = {}): boolean {
  return Object.keys(fields).some((name) => name in CHECKED);
}

/** For an amendment's event: the present values of the main terms, and of the fields that it sets. */
export function recordedTerms(task: Task, fields: Redefinition = {}): object {
  const { criteria, criteria_revision, workspace, runner, depends_on } = task;
  const set = Object.entries(task).filter(([name]) => name in fields);
  return {
    criteria: criteria.map(withoutTraits),
    criteria_revision,
    workspace,
    runner,
    depends_on,
    ...Object.fromEntries(set),
  };
}

/** An agent that holds the task keeps its claim, whoever the new assignee is. */
export function redefine(step: StepBuilder, fields: Redefinition): void {
  const { task } = step;
  if (!awaitsFirstClaim(task)) protectBaseline(task, fields);
  const fewest = fewestAttempts(task);
  Object.assign(task, fields);
  task.max_attempts = Math.max(task.max_attempts, fewest);
  if (task.redo === 'auto') task.redo_cause = null;
  if (fields.workspace !== undefined) moveWorkspace(task, fields.workspace);
  if (fields.due_at !== undefined) {
    task.overdue = false;
    markIfOverdue(step);
  }
}

/** The checks stay in the worktree of the first claim, since that is where the work is. */
function moveWorkspace(task: Task, workspace: string | null): void {
  if (workspace?.startsWith('/')) task.worktree = null;
  task.workspace = workspace ?? task.worktree;
  task.workspace_from_claim = workspace === null && task.worktree !== null;
}

/** A baseline that measured one thing must never be compared with another. */
function protectBaseline(task: Task, { commit, params }: Redefinition): void {
  const advice = 'Leave that as it was, or cancel the task and give it a new id.';
  if (commit !== undefined) refuse('wrong_state', `commit: the work on ${task.id} has begun. ${advice}`);
  if (params === undefined) return;
  const measured = namesUsedBy(task.criteria.filter(needsBaseline));
  const changed = Object.keys({ ...task.params, ...params }).filter((name) => task.params[name] !== params[name]);
  // A command gets every param as a variable, so its traits cannot say which ones it reads.
  const hasCommand = task.criteria.some((criterion) => needsBaseline(criterion) && criterion.traits.runs_command);
  const used = changed.find((name) => hasCommand || measured.includes(`params.${name}`));
  if (used) refuse('wrong_state', `params: the baseline of ${task.id} was taken with another ${used}. ${advice}`);
}
