import type { Criterion } from '../core/contract/criteria.ts';
import { type CriterionOf, criterionName } from '../core/criteria.ts';
import { refuse } from '../core/errors.ts';
import { DEFAULT_SOURCE, type SourceAnswer } from '../core/sources.ts';
import { count, excerpt } from '../core/text.ts';
import { timestamp } from '../core/time.ts';
import { inspectDependencies } from '../store/dependencies.ts';
import type { Services } from './services.ts';

const PLANNING_TIMEOUT_MS = 2000;

/** Refuses criteria that could never be checked, and returns warnings about those that cannot be checked yet. */
export async function vetCriteria(services: Services, taskId: string, criteria: Criterion[]): Promise<string[]> {
  const warnings: string[] = [];
  const unreachable = new Set<string | undefined>();
  for (const [index, criterion] of criteria.entries()) {
    const warn = (text: string): void => {
      warnings.push(excerpt(`${criterionName(criterion, index)}: ${text}`, 700));
    };
    if (criterion.type === 'llm_eval') warn('no judge is configured, so this will wait for an operator');
    if (criterion.type !== 'sql_count' || unreachable.has(criterion.source)) continue;

    const answer = await plan(services, taskId, criterion);
    if (!('problem' in answer)) {
      if (answer.columns !== 1) warn(`the query returns ${count(answer.columns, 'column')}, and the check needs one`);
    } else if (answer.problem === 'malformed' || answer.problem === 'misconfigured') {
      const field = answer.problem === 'malformed' ? 'query' : 'source';
      refuse(
        'invalid',
        `criteria[${index}].${field}: ${excerpt(answer.message, 500)}${field === 'query' ? '. It has to be one SELECT.' : ''}`,
      );
    } else if (answer.problem === 'missing_object') {
      warn(`${answer.message}; the check fails until it does`);
    } else {
      warn(`the query could not be tried: ${answer.message}`);
      if (answer.problem === 'unreachable') unreachable.add(criterion.source);
    }
  }
  return warnings;
}

function plan({ sources }: Services, taskId: string, criterion: CriterionOf<'sql_count'>): Promise<SourceAnswer> {
  return sources.query({
    source: criterion.source ?? DEFAULT_SOURCE,
    sql: criterion.query,
    values: { task_id: taskId, started_at: timestamp(Date.now()) },
    timeoutMs: PLANNING_TIMEOUT_MS,
    rows: 0,
  });
}

/** Refuses dependencies that do not exist, and returns those that are not met yet. */
export async function vetDependencies({ db }: Services, dependsOn: string[]): Promise<string[]> {
  if (dependsOn.length === 0) return [];
  const { unknown, unmet } = await inspectDependencies(db, dependsOn);
  if (unknown.length > 0)
    refuse('invalid', `depends_on: there is no task ${excerpt(unknown.join(', '), 500)}. Create it first.`);
  return unmet;
}
