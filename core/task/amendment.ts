import { refuse } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { byteLength } from '../text.ts';
import type { Command } from './commands.ts';
import { criterionKey, criterionName, withoutTraits } from './criteria.ts';
import type { Task } from './task.ts';
import type { StoredCriterion } from './traits.ts';

/** The criteria and workspace after an amendment. A workspace named by the operator overrides the first claim's folder. */
export function termsAfterAmend(
  task: Task,
  { criteria, add_criteria, workspace }: Command<'amend'>,
): Pick<Task, 'criteria' | 'workspace' | 'workspace_from_claim' | 'worktree'> {
  return {
    criteria: criteria ?? (add_criteria ? withAddedCriteria(task, add_criteria) : task.criteria),
    workspace: workspace ?? task.workspace,
    workspace_from_claim: workspace ? false : task.workspace_from_claim,
    worktree: workspace ? null : task.worktree,
  };
}

/**
 * The task's criteria with `added` among them. Each takes the place of the one with its name, or else goes last, so
 * that names such as "sql_count #1" keep their meaning. One without a name is left out if the task has it already.
 */
function withAddedCriteria({ id, criteria: own }: Task, added: StoredCriterion[]): StoredCriterion[] {
  const names = own.map(criterionName);
  const keys = own.map(criterionKey);
  const criteria = [...own];
  for (const criterion of added) {
    const { name } = criterion;
    const index = name === undefined ? keys.indexOf(criterionKey(criterion)) : names.indexOf(name);
    if (name !== undefined && index !== names.lastIndexOf(name)) {
      refuse('wrong_state', `${id} has several criteria named "${name}". Give it a whole list of criteria instead.`);
    }
    criteria[index < 0 ? criteria.length : index] = criterion;
  }
  if (criteria.length > LIMITS.criteria) refuse('too_large', `${id} would have over ${LIMITS.criteria} criteria.`);
  if (byteLength(JSON.stringify(criteria.map(withoutTraits))) > LIMITS.taskBytes) {
    refuse('too_large', `The criteria of ${id} would be over 256 KiB.`);
  }
  return criteria;
}
