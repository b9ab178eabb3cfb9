import type { HealthCheck } from '../../core/contract/responses.ts';
import { listSome } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import type { CheckContext } from '../../criteria/define.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { jsonReader } from '../../criteria/sql-changes/journal.ts';
import { readCatalog, trackingFault } from '../../criteria/sql-changes/tables.ts';
import type { Services } from '../../runtime/services.ts';
import { COLUMNS_WITH_UNSEEN_OPERATORS, describeUnseenOperators } from '../../runtime/sources/extensions.ts';
import { rowSecurityOption, SOURCE_VARIABLE_PREFIX, WRITABLE_TABLES } from '../../runtime/sources/pools.ts';
import { describeHidden, HIDDEN_FROM_READER } from '../../runtime/sources/row-security.ts';
import { NOTHING_READABLE, UNUSABLE_SCHEMAS } from '../../runtime/sources/unreachable-tables.ts';
import { findJournalFault } from '../journal/installation.ts';
import { runHealthCheck } from './health.ts';

interface Gap {
  cause: string;
  remedy: string;
}

/**
 * Fails if the source's role may write or cannot see all that it was granted, or if a tracked table has lost its
 * triggers. Reports the first such fault.
 */
export async function checkSource({ sources, settings }: Services, variable: string): Promise<HealthCheck> {
  const source = variable.slice(SOURCE_VARIABLE_PREFIX.length).toLowerCase();
  const values = { task_id: '', started_at: timestamp(Date.now()) };
  const select = async (sql: string): Promise<string[][]> => {
    // JIT is off: Postgres overestimates the cost of catalog queries, and would take seconds to compile them.
    const answer = await sources.query({ source, sql, values, timeoutMs: 5000, rows: 100, settings: { jit: 'off' } });
    if ('problem' in answer) throw new Error(answer.message);
    return answer.rows as string[][];
  };

  let mend = `Set ${variable} to a database that is up, as a login role that has only SELECT.`;
  const check = await runHealthCheck(`source ${source}`, mend, async () => {
    const [writable] = await select(WRITABLE_TABLES);
    if (writable) return `Its role may write to ${writable[0]}.`;
    const seesPart = rowSecurityOption(settings.sourceUrls[variable]) === 'on';
    const gap =
      (await findAccessGap(select, seesPart)) ??
      (await findTrackingGap(queryFunction(sources, { values, timeoutMs: 5000 }), source));
    if (gap) mend = `${gap.remedy}.`;
    return gap && `${gap.cause}.`;
  });
  return check.ok ? check : { ...check, mend };
}

async function findTrackingGap(query: CheckContext['query'], source: string): Promise<Gap | undefined> {
  const read = jsonReader(query, source);
  const tables = (await readCatalog(read, { allTracked: true }))?.tables ?? [];
  const faults = tables.flatMap((table) => trackingFault(table) ?? []);
  if (faults.length > 0) {
    const remedy = 'Until that is fixed, no sql_changes that watches such a table passes';
    return { cause: `Changes can go unrecorded: ${faults.slice(0, 5).join('; ')}`, remedy };
  }
  const cause = tables[0] && (await findJournalFault(read));
  return cause ? { cause, remedy: `Run "countersign track ${tables[0]?.name}" as the tables' owner` } : undefined;
}

async function findAccessGap(
  select: (sql: string) => Promise<string[][]>,
  seesPart: boolean,
): Promise<Gap | undefined> {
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
