import { refuse } from '../errors.ts';
import type { Command, NewBaseline } from '../task/commands.ts';
import { baselineKey, conditionKey, criterionName, needsBaseline } from '../task/criteria.ts';
import { awaitsFirstClaim, type Task } from '../task/task.ts';
import type { StoredCriterion } from '../task/traits.ts';
import { keepsFirstLook, knowledgeAfterAmend } from './before-work.ts';
import { changesChecks } from './redefine.ts';
import { note, type StepBuilder } from './step-builder.ts';

export function takeBaseline(step: StepBuilder, { criteria_revision, started_at, ...baseline }: NewBaseline): void {
  const { task } = step;
  if (criteria_revision !== task.criteria_revision) {
    refuse('not_ready', `${task.id} was amended while its baseline was being taken. Try again.`);
  }
  task.baseline = baseline;
  task.started_at ??= started_at;
  if (baseline.passed_before_work) {
    note(step, 'baseline_taken', 'Baseline taken: every outside check passed before any work', { ...baseline });
  } else if (baseline.snapshots.some(Boolean)) {
    note(step, 'baseline_taken', ['Baseline taken', ...baseline.warnings].join('. '), { ...baseline });
  }
}

export function requiresBaseline(task: Task): boolean {
  return task.commit || task.criteria.some(needsBaseline);
}

export function requireNoBaseline(task: Task): void {
  if (!requiresBaseline(task)) return;
  refuse('claim_required', `${task.id} compares with how things were before the work. Claim it, and then do the work.`);
}

/** Call it before the task gets its amended `criteria`. */
export function amendBaseline(step: StepBuilder, criteria: StoredCriterion[], command: Command<'amend'>): void {
  const { task } = step;
  const { baseline, workspace, fields } = command;
  const isMoved = Boolean(workspace) || changesChecks(fields);
  if (awaitsFirstClaim(task)) {
    if (isMoved || !keepsFirstLook(task, criteria)) task.baseline = null;
    return;
  }
  const knowledge = knowledgeAfterAmend(task, criteria, isMoved, baseline?.passed);
  if (baseline) takeBaseline(step, { ...baseline, ...knowledge });
  else if (command.criteria ?? command.add_criteria) reuseSnapshots(task, criteria);
  task.baseline &&= { ...task.baseline, ...knowledge };
}

/** A new criterion inherits the snapshot of an old criterion that measured the same thing. */
function reuseSnapshots(task: Task, criteria: StoredCriterion[]): void {
  const [keys, written] = [task.criteria.map(baselineKey), task.criteria.map(conditionKey)];
  const snapshots = criteria.map((criterion, index) => {
    if (!needsBaseline(criterion)) return task.baseline?.snapshots[written.indexOf(conditionKey(criterion))] ?? null;
    return (
      task.baseline?.snapshots[keys.indexOf(baselineKey(criterion))] ??
      refuse(
        'invalid',
        `${criterionName(criterion, index)} needs a baseline, and none was taken for it. Add rebaseline to take one now.`,
      )
    );
  });
  task.baseline &&= { ...task.baseline, snapshots, warnings: [] };
}
