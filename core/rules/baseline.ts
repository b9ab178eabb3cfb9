import { refuse } from '../errors.ts';
import type { NewBaseline } from '../task/commands.ts';
import { baselineKey, criterionKey, criterionName, needsBaseline } from '../task/criteria.ts';
import { awaitsFirstClaim, type Task } from '../task/task.ts';
import type { StoredCriterion } from '../task/traits.ts';
import { note, type StepBuilder } from './step-builder.ts';

export function takeBaseline(step: StepBuilder, { criteria_revision, started_at, ...baseline }: NewBaseline): void {
  const { task } = step;
  if (criteria_revision !== task.criteria_revision) {
    refuse('not_ready', `${task.id} was amended while its baseline was being taken. Try again.`);
  }
  task.baseline = baseline;
  task.started_at ??= started_at;
  if (baseline.passed_before_work) {
    note(step, 'baseline_taken', 'Baseline taken: every outside check passes already', { ...baseline });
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

/** On amend, a new criterion inherits the snapshot of an old criterion that measured the same thing. */
export function reuseBaseline(task: Task, criteria: StoredCriterion[]): void {
  if (awaitsFirstClaim(task)) return;
  const [keys, written] = [task.criteria.map(baselineKey), task.criteria.map(criterionKey)];
  const snapshots = criteria.map((criterion, index) => {
    if (!needsBaseline(criterion)) return task.baseline?.snapshots[written.indexOf(criterionKey(criterion))] ?? null;
    return (
      task.baseline?.snapshots[keys.indexOf(baselineKey(criterion))] ??
      refuse(
        'invalid',
        `${criterionName(criterion, index)} needs a baseline, and none was taken for it. Add rebaseline to take one now.`,
      )
    );
  });
  task.baseline &&= { ...task.baseline, snapshots, passed_before_work: false, warnings: [] };
}
