import type { Criterion } from '../../core/contract/criteria.ts';
import type { HealthCheck } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { count, excerpt, listSome } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import { DEFAULT_SOURCE, isRounded, ROUNDED_BOUND } from '../../criteria/sql/sources.ts';
import type { Services } from '../../runtime/services.ts';
import { NOTHING_READABLE, UNUSABLE_SCHEMAS } from '../../runtime/sources/blind-spots.ts';
import { COLUMNS_WITH_UNSEEN_OPERATORS, describeUnseenOperators } from '../../runtime/sources/extensions.ts';
import { rowSecurityOption, SOURCE_VARIABLE_PREFIX, WRITABLE_TABLES } from '../../runtime/sources/pools.ts';
import { describeHidden, HIDDEN_FROM_READER } from '../../runtime/sources/row-security.ts';
import { probe } from './health.ts';

const PLANNING_TIMEOUT_MS = 2000;
const PLAN_KEPT_MS = 2000;

/** Plans a query without running it. Refuses one that could never run, and returns warnings. `at` is its path in the input. */
type VetQuery = (criterion: Criterion, at: string, sql: string, source?: string) => Promise<string[]>;

export function queryVetter({ sources, planned }: Services, taskId: string): VetQuery {
  const values = { task_id: taskId, started_at: timestamp(Date.now()) };
  const unreachable = new Set<string>();

  const plan: VetQuery = async (criterion, at, sql, source = DEFAULT_SOURCE) => {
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
    if (problem === 'hidden') return [`it cannot be checked yet: ${message}`];
    if (problem !== 'missing_object') return [`the query could not be tried: ${message}`];
    return [
      `${message}; ${criterion.type === 'sql_unchanged' ? 'no claim succeeds' : 'the check fails'} until it does`,
    ];
  };
  return async (criterion, ...query) => [...(await plan(criterion, ...query)), ...boundWarnings(criterion)];
}

function boundWarnings(criterion: Criterion): string[] {
  const bounds = criterion.type === 'sql_count' ? [criterion.min, criterion.max] : [];
  return bounds.some((bound = 0) => isRounded(bound)) ? [ROUNDED_BOUND] : [];
}

/** Red if the source's role may write, or cannot see all of what it was granted. Reports the first such fault. */
export async function probeSource({ sources, settings }: Services, variable: string): Promise<HealthCheck> {
  const source = variable.slice(SOURCE_VARIABLE_PREFIX.length).toLowerCase();
  const values = { task_id: '', started_at: timestamp(Date.now()) };
  const select = async (sql: string): Promise<string[][]> => {
    // Postgres overestimates queries of its catalog, and would take seconds to compile them.
    const answer = await sources.query({ source, sql, values, timeoutMs: 5000, rows: 100, settings: { jit: 'off' } });
    if ('problem' in answer) throw new Error(answer.message);
    return answer.rows as string[][];
  };

  let mend = `Set ${variable} to a database that is up, as a login role that has only SELECT.`;
  const check = await probe(`source ${source}`, mend, async () => {
    const [writable] = await select(WRITABLE_TABLES);
    if (writable) return `Its role may write to ${writable[0]}.`;
    const seesPart = rowSecurityOption(settings.sourceUrls[variable]) === 'on';
    const blindness = await findBlindness(select, seesPart);
    if (blindness) mend = `${blindness.remedy}.`;
    return blindness && `${blindness.cause}.`;
  });
  return check.ok ? check : { ...check, mend };
}

async function findBlindness(
  select: (sql: string) => Promise<string[][]>,
  seesPart: boolean,
): Promise<{ cause: string; remedy: string } | undefined> {
  const role = String(await select('select quote_ident(current_user)'));
  const schemas = (await select(UNUSABLE_SCHEMAS)).flat();
  if (schemas.length > 0) {
    const remedy = `Run "grant usage on schema ${schemas.join(', ')} to ${role}"`;
    return { cause: `Its role was granted tables in ${listSome(schemas)}, but may not use the schema`, remedy };
  }
  const [schema] = (await select(NOTHING_READABLE)).flat();
  if (schema) {
    const remedy = `Grant ${role} select on what criteria read, as in "grant select on all tables in schema ${schema} to ${role}"`;
    return { cause: 'Its role may read no table', remedy };
  }
  const hidden = seesPart ? [] : await select(HIDDEN_FROM_READER);
  if (hidden.length > 0) return describeHidden(hidden, { role, seesPart });
  const columns = await select(COLUMNS_WITH_UNSEEN_OPERATORS);
  return columns.length > 0 ? describeUnseenOperators(columns) : undefined;
}
