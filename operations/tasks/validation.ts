import type { Criterion, CriterionType } from '../../core/contract/criteria.ts';
import { refuse } from '../../core/errors.ts';
import { criterionName } from '../../core/task/criteria.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import { excerpt } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import type { ValidationContext } from '../../criteria/define.ts';
import { jsonSchemaOf } from '../../criteria/registry.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { DEFAULT_SOURCE } from '../../criteria/sql/sources.ts';
import type { Services } from '../../runtime/services.ts';
import { inspectDependencies } from '../../store/dependencies.ts';

const PLANNING_TIMEOUT_MS = 2000;
const PLAN_CACHE_MS = 2000;

type ValidationServices = Pick<Services, 'criteria' | 'sources' | 'queryPlanCache' | 'settings'>;

/** Refuses criteria that could never be checked. Returns them with their traits, and warnings for their author. */
export async function validateCriteria(
  services: ValidationServices,
  taskId: string,
  criteria: Criterion[],
): Promise<{ stored: StoredCriterion[]; warnings: string[] }> {
  const values = { task_id: taskId, started_at: timestamp(Date.now()) };
  const query = queryFunction(services.sources, { values, timeoutMs: PLANNING_TIMEOUT_MS });
  const context = { planQuery: queryPlanner(services, taskId), query, judge: services.settings.judge };
  const warnings: string[] = [];
  for (const [index, criterion] of criteria.entries()) {
    const problems = await services.criteria.definitions.get(criterion.type)?.validate?.(criterion, context);
    for (const problem of problems ?? []) {
      if ('error' in problem) refuse('invalid', `criteria[${index}].${problem.field}: ${problem.error}`);
      warnings.push(excerpt(`${criterionName(criterion, index)}: ${problem.warning}`, 700));
    }
  }
  return { stored: criteria.map(services.criteria.withTraits), warnings };
}

/** Refuses dependencies that do not exist, and returns those that are not met yet. */
export async function validateDependencies({ db }: Services, dependsOn: string[]): Promise<string[]> {
  if (dependsOn.length === 0) return [];
  const { unknown, unmet } = await inspectDependencies(db, dependsOn);
  if (unknown.length > 0)
    refuse('invalid', `depends_on: there is no task ${excerpt(unknown.join(', '), 500)}. Create it first.`);
  return unmet;
}

export function showCriterionTypes({ criteria }: Services): { items: CriterionType[] } {
  return { items: [...criteria.schemas].map(([type, schema]) => ({ type, schema: jsonSchemaOf(schema) })) };
}

function queryPlanner({ sources, queryPlanCache }: ValidationServices, taskId: string): ValidationContext['planQuery'] {
  const values = { task_id: taskId, started_at: timestamp(Date.now()) };
  const unreachable = new Set<string>();
  return async ({ sql, source = DEFAULT_SOURCE }) => {
    if (unreachable.has(source)) return undefined;
    const key = JSON.stringify([source, sql]);
    const cached = queryPlanCache.get(key);
    if (cached) return cached;
    const plan = await sources.query({ source, sql, values, timeoutMs: PLANNING_TIMEOUT_MS, rows: 0 });
    if (!('problem' in plan)) {
      queryPlanCache.set(key, plan);
      setTimeout(() => queryPlanCache.delete(key), PLAN_CACHE_MS).unref();
    } else if (plan.problem === 'unreachable') {
      unreachable.add(source);
    }
    return plan;
  };
}
