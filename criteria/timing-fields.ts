import type { z } from 'zod';
import type { Criterion } from '../core/contract/criteria.ts';
import type { CriterionDefinition } from './define.ts';

/** Refuses `within` and `holds_for` on a criterion for which a later look could tell nothing new. */
export function refineTiming(definition: CriterionDefinition, criterion: Criterion, context: z.RefinementCtx): void {
  const given = (['within', 'holds_for'] as const).filter((field) => criterion[field] !== undefined);
  if (given.length === 0 || context.issues.length > 0) return;
  const { type, readChanges } = definition;
  const { reads_only_result, waits_for_person } = definition.traits?.(criterion) ?? {};
  for (const field of given) {
    const cause =
      (reads_only_result && `this ${type} reads only the agent's result, which never changes`) ||
      (waits_for_person && `${type} is decided once, by the judge or an operator`) ||
      (field === 'holds_for' &&
        readChanges &&
        `${type} is about the changes that one task made, and would count all later work too`);
    if (!cause) continue;
    const message = `has no meaning here: ${cause}. Put it on a check of the state of data, files or a service`;
    context.addIssue({ code: 'custom', path: [field], message });
  }
}
