// What a criterion needs of its source. At creation a lack is a warning, and at the first claim an error.
import { messageOf } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import type { Problem, ValidationContext } from '../define.ts';
import { problemsOfPlan } from '../sql/query.ts';
import { conditionAlone } from './conditions.ts';
import type { Entry, Fields } from './fields.ts';
import { jsonReader, orFinding, type ReadJson, stopWithError } from './journal.ts';
import {
  type Catalog,
  findColumn,
  findTable,
  NO_JOURNAL,
  readCatalog,
  requireReadable,
  type Table,
  trackingFault,
} from './tables.ts';

/** SQLSTATEs that no change of the database would fix: bad literals, types that do not fit, aggregates and windows. */
const BAD_CONDITION = /^(22|42804|42803|42P20|42846)/;

export async function findWatchedTables(
  criterion: Fields,
  read: ReadJson,
): Promise<{ catalog: Catalog; tables: Table[] }> {
  const catalog = await readNamed(criterion, read);
  return { catalog, tables: requireWatchable(criterion, catalog) };
}

export function requireLogin({ login }: Catalog, by: string): string {
  return login ?? stopWithError(`there is no login role ${by}. "by" is the role that the agent connects as`);
}

export async function validate(criterion: Fields, context: ValidationContext): Promise<Problem[]> {
  const { source, tables, expect, ignore_columns = [] } = criterion;
  const plan = await context.planQuery({ sql: 'select', source });
  if (!plan || 'problem' in plan) return problemsOfPlan(plan);

  const catalog = await readNamed(criterion, jsonReader(context.query, source)).catch((error) => ({
    observed: messageOf(error),
  }));
  const watched = 'observed' in catalog ? catalog : await orFinding(async () => requireWatchable(criterion, catalog));
  const problems: Problem[] = [];
  if ('observed' in watched) problems.push({ warning: `no claim succeeds yet: ${watched.observed}` });
  else problems.push(...unknownColumns('ignore_columns', ignore_columns, watched));

  const names = 'names' in catalog ? catalog.names : {};
  for (const [index, entry] of expect.entries()) {
    const table =
      'tables' in catalog ? catalog.tables.find(({ oid }) => `${names[entry.table]}` === `${oid}`) : undefined;
    if (table && tables && !tables.some((name) => names[name]?.includes(table.oid))) {
      problems.push({ field: `expect[${index}].table`, error: `${entry.table} is not among "tables"` });
    }
    problems.push(...(await validateEntry(entry, `expect[${index}]`, table, { source, context })));
  }
  return problems;
}

async function readNamed({ tables, expect, by }: Fields, read: ReadJson): Promise<Catalog> {
  const names = [...(tables ?? []), ...expect.map(({ table }) => table)];
  return (await readCatalog(read, { names, allTracked: !tables, login: by })) ?? stopWithError(NO_JOURNAL);
}

function requireWatchable({ tables, expect, by }: Fields, catalog: Catalog): Table[] {
  const expected = expect.map(({ table }) => findTable(catalog, table));
  const watched = tables ? [...new Set(tables.map((name) => findTable(catalog, name)))] : catalog.tables;
  if (watched.length === 0) stopWithError(NO_JOURNAL);
  for (const table of watched) {
    const fault = trackingFault(table);
    if (fault) stopWithError(fault);
    requireReadable(table, catalog);
  }
  const stray = expected.find((table) => !watched.includes(table));
  if (stray) stopWithError(`${stray.name} is in "expect", but not among "tables"`);
  if (by) requireLogin(catalog, by);
  return watched;
}

/** Without its table, only a condition's syntax can be tried: Postgres parses a query before it looks up any name. */
async function validateEntry(
  entry: Entry,
  path: string,
  table: Table | undefined,
  { source, context }: { source: string | undefined; context: ValidationContext },
): Promise<Problem[]> {
  const problems = table ? unknownColumns(`${path}.columns`, entry.columns ?? [], [table]) : [];
  for (const field of ['was', 'where'] as const) {
    const condition = entry[field];
    if (!condition) continue;
    const plan = await context.planQuery({ sql: conditionAlone(table ?? NO_TABLE, condition), source });
    if (!plan || !('problem' in plan)) continue;
    if (plan.problem === 'malformed' || (table && BAD_CONDITION.test(plan.code ?? ''))) {
      const error = `${excerpt(plan.message, 500)}. It has to be one SQL condition on a row of ${entry.table}.`;
      problems.push({ field: `${path}.${field}`, error });
    } else if (table) {
      problems.push({ warning: `${path}.${field} cannot be checked yet: ${plan.message}` });
    }
  }
  return problems;
}

const NO_TABLE = { schema: 'countersign_journal', relname: 'no_such_table' };

function unknownColumns(field: string, names: string[], tables: Table[]): Problem[] {
  const where = tables.length === 1 ? `${tables[0]?.name} has` : 'the tables have';
  return names
    .filter((name) => !tables.some((table) => findColumn(table, name)))
    .map((name) => ({ warning: `${field}: ${where} no column ${name}` }));
}
