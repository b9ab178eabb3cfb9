import type { Criterion } from '../core/contract/criteria.ts';
import { criterionName, evidenceQueries } from '../core/criteria.ts';
import { messageOf, refuse } from '../core/errors.ts';
import { HEURISTIC } from '../core/names.ts';
import { DEFAULT_SOURCE, subquery } from '../core/sources.ts';
import { count, excerpt } from '../core/text.ts';
import { timestamp } from '../core/time.ts';
import { inspectDependencies } from '../store/dependencies.ts';
import type { Services } from './services.ts';

const PLANNING_TIMEOUT_MS = 2000;
const PLAN_KEPT_MS = 2000;

/** Refuses criteria that could never be checked, and returns warnings about those that cannot be checked yet. */
export async function vetCriteria(services: Services, taskId: string, criteria: Criterion[]): Promise<string[]> {
  const { sources, settings, planned } = services;
  const values = { task_id: taskId, started_at: timestamp(Date.now()) };
  const unreachable = new Set<string>();

  async function vetQuery(criterion: Criterion, at: string, sql: string, source = DEFAULT_SOURCE): Promise<string[]> {
    if (unreachable.has(source)) return [];
    const key = JSON.stringify([source, sql]);
    const answer =
      planned.get(key) ?? (await sources.query({ source, sql, values, timeoutMs: PLANNING_TIMEOUT_MS, rows: 0 }));
    if (!('problem' in answer) && !planned.has(key)) {
      planned.set(key, answer);
      setTimeout(() => planned.delete(key), PLAN_KEPT_MS).unref();
    }
    if (!('problem' in answer)) {
      const fits = criterion.type !== 'sql_count' || answer.columns === 1;
      return fits ? [] : [`the query returns ${count(answer.columns, 'column')}, and the check needs one`];
    }
    const { problem, message } = answer;
    if (problem === 'malformed') refuse('invalid', `${at}.query: ${excerpt(message, 500)}. It has to be one SELECT.`);
    if (problem === 'misconfigured') refuse('invalid', `${at}.source: ${excerpt(message, 500)}`);
    if (problem === 'unreachable') unreachable.add(source);
    if (problem !== 'missing_object') return [`the query could not be tried: ${message}`];
    return [
      `${message}; ${criterion.type === 'sql_unchanged' ? 'no claim succeeds' : 'the check fails'} until it does`,
    ];
  }

  async function vet(criterion: Criterion, at: string): Promise<string[]> {
    switch (criterion.type) {
      case 'sql_count':
        return vetQuery(criterion, at, criterion.query, criterion.source);
      case 'sql_unchanged':
        return vetQuery(criterion, at, `select from ${subquery(criterion.query)}`, criterion.source);
      case 'json_schema':
        return vetSchema(criterion.schema, at);
      case 'llm_eval': {
        const warnings = judgeWarnings(settings.judge);
        for (const { query, source } of evidenceQueries(criterion)) {
          warnings.push(...(await vetQuery(criterion, `${at}.evidence`, `select from ${subquery(query)}`, source)));
        }
        return warnings;
      }
      default:
        return [];
    }
  }

  const warnings: string[] = [];
  for (const [index, criterion] of criteria.entries()) {
    const found = await vet(criterion, `criteria[${index}]`);
    warnings.push(...found.map((text) => excerpt(`${criterionName(criterion, index)}: ${text}`, 700)));
  }
  return warnings;
}

function judgeWarnings(judge: Services['settings']['judge']): string[] {
  if (judge === HEURISTIC) return ['the judge is the heuristic, which only counts characters'];
  return judge ? [] : ['no judge is configured, so this will wait for an operator'];
}

async function vetSchema(schema: Record<string, unknown>, at: string): Promise<string[]> {
  const { compileSchema } = await import('../core/json-schema.ts');
  try {
    return [...new Set(compileSchema(schema).warnings)].slice(0, 5);
  } catch (error) {
    refuse('invalid', `${at}.schema: ${excerpt(messageOf(error), 500)}`);
  }
}

/** Refuses dependencies that do not exist, and returns those that are not met yet. */
export async function vetDependencies({ db }: Services, dependsOn: string[]): Promise<string[]> {
  if (dependsOn.length === 0) return [];
  const { unknown, unmet } = await inspectDependencies(db, dependsOn);
  if (unknown.length > 0)
    refuse('invalid', `depends_on: there is no task ${excerpt(unknown.join(', '), 500)}. Create it first.`);
  return unmet;
}
