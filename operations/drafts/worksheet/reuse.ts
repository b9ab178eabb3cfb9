// Decides whether criteria that were written for one task may be proposed for another. With any objection they are only suggested.
import type { Criterion } from '../../../core/contract/criteria.ts';
import {
  checksOutsideWorld,
  criterionName,
  isGuard,
  needsBaseline,
  runsCommand,
  usesStartTime,
  withoutTraits,
} from '../../../core/task/criteria.ts';
import { WHOLE_RESULT } from '../../../core/task/placeholders.ts';
import { awaitsFirstClaim, type Task } from '../../../core/task/task.ts';
import type { StoredCriterion } from '../../../core/task/traits.ts';
import { listSome } from '../../../core/text.ts';
import { namesNeeded, textsOf } from '../../../criteria/placeholders/uses.ts';
import type { Registry } from '../../../criteria/registry.ts';
import { declarationOf, literalsOf, type Precedent, whySpecific, withFittingName } from './specific.ts';

export interface Proposal {
  criteria: Criterion[];
  /** What a person has to adapt first. The notes say why. */
  suggestions: Criterion[];
  notes: string[];
}

export const NOT_ITS_OWN_WORK =
  "no criterion looks at one task's own work, so another task's work could pass them. Use {{task_id}} or {{result.NAME}}";

export function reuseCriteria(registry: Registry, precedent: Precedent, task: Task): Proposal {
  const { usable, notes } = usableFor(precedent.criteria, task);
  const objections = usable.flatMap((criterion) => {
    const why = whySpecific(registry, criterion, precedent, task);
    return why ? `${criterionName(criterion, precedent.criteria.indexOf(criterion))} ${why}` : [];
  });
  if (objections.length === 0 && !usable.some((criterion) => showsOwnWork(registry, criterion)))
    objections.push(usable.length > 0 ? NOT_ITS_OWN_WORK : 'no criterion is left');

  const criteria = usable.map((criterion) => withFittingName(withoutTraits(criterion), precedent, task));
  if (objections.length > 0) return withheld({ criteria, suggestions: [], notes }, ...objections);
  return { criteria, suggestions: [], notes: [...notes, ...remarksOn(registry, usable, precedent)] };
}

/** All criteria are withheld, not just those with an objection: the rest could pass work that the whole list would fail. */
export function withheld({ criteria, suggestions, notes }: Proposal, ...objections: string[]): Proposal {
  return {
    criteria: [],
    suggestions: [...criteria, ...suggestions],
    notes: [...objections.map((objection) => `Not proposed: ${objection}.`), ...notes],
  };
}

/** Leaves out what this task cannot have, and says so. */
export function usableFor(criteria: StoredCriterion[], task: Task): { usable: StoredCriterion[]; notes: string[] } {
  const notes: string[] = [];
  const usable = criteria.filter((criterion, index) => {
    const why = whyUnusable(criterion, task);
    if (why) notes.push(`Left out: ${criterionName(criterion, index)} ${why}.`);
    return !why;
  });
  return { usable, notes };
}

function whyUnusable(criterion: StoredCriterion, task: Task): string | undefined {
  if (cannotFail(criterion)) return 'looks at nothing, or cannot fail';
  if (criterion.traits.needs_commit && !task.commit) return 'needs a task with commit: true';
  if (awaitsFirstClaim(task)) return undefined;
  if (needsBaseline(criterion)) return 'needs a baseline from before the work';
  const isOld = task.state === 'done' || task.state === 'pending_review' || task.started_at === null;
  return isOld && usesStartTime(criterion) ? 'uses {{started_at}}, so any later work would count too' : undefined;
}

export function checksRealState(criterion: StoredCriterion): boolean {
  return checksOutsideWorld(criterion) && !cannotFail(criterion);
}

function cannotFail(criterion: StoredCriterion): boolean {
  const { type, query, min, max, delta } = criterion;
  const anyCountPasses = type === 'sql_count' && !delta && max === undefined && Number(min) <= 0;
  const isCount = /^\s*select\s+count\s*\([^)]*\)\s+from\b/i.test(String(query));
  return Boolean(criterion.traits.looks_at_nothing) || (anyCountPasses && isCount);
}

/**
 * Whether the criterion can tell this task's work from its siblings': it has a value of the task in it, follows the
 * result's references, measures a change since the claim, or asks that nothing is left to do. A fixed file or URL is there
 * for every task once one made it.
 */
export function showsOwnWork(registry: Registry, criterion: StoredCriterion): boolean {
  if (!checksRealState(criterion) || isGuard(criterion)) return false;
  const hasValueOfTask = textsOf(declarationOf(registry, criterion), criterion).flatMap(namesNeeded).length > 0;
  const readsResult = criterion.traits.placeholders?.includes(WHOLE_RESULT);
  return (
    hasValueOfTask ||
    readsResult ||
    (needsBaseline(criterion) && !runsCommand(criterion)) ||
    asksForNothingLeft(criterion)
  );
}

function asksForNothingLeft({ type, max, delta }: Criterion): boolean {
  return type === 'sql_count' && max === 0 && !delta;
}

function remarksOn(registry: Registry, criteria: StoredCriterion[], { tasks, idReplaced }: Precedent): string[] {
  const literals = tasks.length > 1 ? [] : criteria.flatMap((criterion) => literalsOf(registry, criterion));
  return [
    idReplaced && "{{task_id}} stands where the criteria had their own task's id.",
    criteria.some(asksForNothingLeft) &&
      'A count of 0 shows that the query finds nothing today, and not which task saw to that.',
    literals.length > 0 &&
      `Only ${tasks[0].id} has these criteria. See that ${listSome(literals)} fits these tasks too.`,
  ].filter((remark) => typeof remark === 'string');
}
