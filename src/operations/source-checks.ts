import type { Criterion } from '../core/contract/criteria.ts';
import type { HealthCheck } from '../core/contract/responses.ts';
import { refuse } from '../core/errors.ts';
import { DEFAULT_SOURCE } from '../core/sources.ts';
import { count, excerpt } from '../core/text.ts';
import { timestamp } from '../core/time.ts';
import { SOURCE_VARIABLE_PREFIX, WRITABLE_TABLES } from '../store/sources.ts';
import { probe } from './health.ts';
import type { Services } from './services.ts';

const PLANNING_TIMEOUT_MS = 2000;
const PLAN_KEPT_MS = 2000;

/** Plans a query without running it. Refuses one that could never run, and returns warnings. `at` is its path in the input. */
type VetQuery = (criterion: Criterion, at: string, sql: string, source?: string) => Promise<string[]>;

export function queryVetter({ sources, planned }: Services, taskId: string): VetQuery {
  const values = { task_id: taskId, started_at: timestamp(Date.now()) };
  const unreachable = new Set<string>();

  return async (criterion, at, sql, source = DEFAULT_SOURCE) => {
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
  };
}

export function probeSource({ sources }: Services, variable: string): Promise<HealthCheck> {
  const source = variable.slice(SOURCE_VARIABLE_PREFIX.length).toLowerCase();
  return probe(
    `source ${source}`,
    `Set ${variable} to a database that is up, as a login role that has only SELECT.`,
    async () => {
      const values = { task_id: '', started_at: timestamp(Date.now()) };
      const answer = await sources.query({ source, sql: WRITABLE_TABLES, values, timeoutMs: 5000, rows: 1 });
      if ('problem' in answer) return answer.message;
      return answer.rows[0] && `Its role may write to ${answer.rows[0][0]}.`;
    },
  );
}
