import { refuse } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { byteLength } from '../text.ts';
import { criterionKey, criterionName, withoutTraits } from './criteria.ts';
import type { Task } from './task.ts';
import type { StoredCriterion } from './traits.ts';

/**
 * The task's criteria with `added` among them. Each takes the place of the one with its name, or else goes last, so
 * that names such as "sql_count #1" keep their meaning. One without a name is left out if the task has it already.
 */
export function withAddedCriteria({ id, criteria: own }: Task, added: StoredCriterion[]): StoredCriterion[] {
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
