import type { A_Expr, Node, SelectStmt } from 'libpg-query';
import { listSome } from '../../core/text.ts';
import type { SourceFailure } from '../../criteria/sql/sources.ts';
import { asColumn, columnName, findNodes, namesIn, parseQuery, stringsIn } from '../../criteria/sql/syntax.ts';
import type { Queryable } from '../../store/database.ts';
import { USER_RELATIONS } from './unreachable-tables.ts';

/**
 * The objects that a view lists. `sql` selects `name`, `relname` and `nspname`; `nameColumn` and `schemaColumns` are the
 * view's columns for the last two.
 */
interface Listed {
  sql: string;
  nameColumn: string;
  schemaColumns: string[];
}

const TABLES: Listed = { sql: USER_RELATIONS, nameColumn: 'table_name', schemaColumns: ['table_schema'] };
const SCHEMAS: Listed = {
  sql: `select oid, nspname as relname, nspname, quote_ident(nspname) as name from pg_namespace where nspname !~ '^pg_'`,
  nameColumn: 'schema_name',
  schemaColumns: ['schema_name'],
};
const SEQUENCES: Listed = {
  sql: `select c.oid, relname, nspname, format('%I.%I', nspname, relname) as name
    from pg_sequence join pg_class c on c.oid = seqrelid join pg_namespace n on n.oid = relnamespace`,
  nameColumn: 'sequence_name',
  schemaColumns: ['sequence_schema'],
};
const ROUTINES: Listed = {
  sql: `select p.oid, proowner, proname as relname, nspname, format('%I.%I', nspname, proname) as name
    from pg_proc p join pg_namespace n on n.oid = pronamespace where nspname !~ '^(pg_.*|information_schema)$'`,
  nameColumn: 'routine_name',
  schemaColumns: ['routine_schema', 'specific_schema'],
};

/** `shows` is SQL for whether the role sees an object of `lists`. With `column`, only that column is hidden (NULL). */
interface FilteredView {
  views: RegExp;
  column?: string;
  lists: Listed;
  shows: string;
  remedy: string;
}

const FILTERED_VIEWS: FilteredView[] = [
  {
    views:
      /^((table|referential|check)_constraints|(constraint|view)_(table|column)_usage|triggers|triggered_update_columns|(table|column)_privileges|role_(table|column)_grants)$/,
    lists: TABLES,
    shows: `pg_has_role(relowner, 'usage')`,
    remedy: 'Ask pg_catalog instead (pg_constraint, pg_trigger, pg_depend, has_table_privilege), which hides nothing',
  },
  {
    views: /^(columns|key_column_usage)$/,
    lists: TABLES,
    shows: `has_table_privilege(oid, 'select')`,
    remedy: 'Grant it select, or ask pg_attribute, which hides nothing',
  },
  {
    views: /^views$/,
    column: 'view_definition',
    lists: TABLES,
    shows: `(oid not in (select oid from pg_class where relkind = 'v') or pg_has_role(relowner, 'usage'))`,
    remedy: 'Ask pg_views for its column "definition", which hides nothing',
  },
  {
    views: /^(tables|views)$/,
    lists: TABLES,
    shows: `has_any_column_privilege(oid, 'select')`,
    remedy: 'Grant it select, or ask pg_class, which hides nothing',
  },
  {
    views: /^schemata$/,
    lists: SCHEMAS,
    shows: `has_schema_privilege(oid, 'create, usage')`,
    remedy: 'Ask pg_namespace, which hides nothing',
  },
  {
    views: /^sequences$/,
    lists: SEQUENCES,
    shows: `has_sequence_privilege(oid, 'select, update, usage')`,
    remedy: 'Ask pg_sequence and pg_class, which hide nothing',
  },
  {
    views: /^routines$/,
    column: 'routine_definition',
    lists: ROUTINES,
    shows: `pg_has_role(proowner, 'usage')`,
    remedy: 'Ask pg_proc for its column "prosrc", which hides nothing',
  },
  {
    views: /^parameters$/,
    column: 'parameter_default',
    lists: ROUTINES,
    shows: `pg_has_role(proowner, 'usage')`,
    remedy: 'Ask pg_proc with pg_get_function_arguments, which hides nothing',
  },
  {
    views: /^(routines|parameters)$/,
    lists: ROUTINES,
    shows: `has_function_privilege(oid, 'execute')`,
    remedy: 'Ask pg_proc, which hides nothing',
  },
];

/** The views that are the same for every role, and the schema's types and functions. */
const UNFILTERED =
  /^(sql_\w+|character_(sets|data)|collation\w+|information_schema_catalog_name|cardinal_number|time_stamp|yes_or_no|_pg_(?!foreign|user)\w+)$/;
/** Searched for in the text, since a function such as query_to_xml can run a string. */
const INFORMATION_SCHEMA = /\binformation_schema"?\s*\.\s*"?(\w+)/gi;

const STATISTICS_VIEW = /\bpg_stat_(activity|replication|wal_receiver|statements|progress_\w+)\b/i;
/** The columns of those views that are blank for another role's session. Counting the sessions needs no privilege. */
const MASKED_COLUMN =
  /\b(stat(e|us)\w*|query\w*|wait_event\w*|backend_type|(client|sync)_\w+|\w+_(start|lsn|lag)|relid|phase|command)\b/i;

/** A query as it was sent, and the values of its parameters. */
interface SentQuery {
  sql: string;
  values: string[];
}

/** Detects system views that silently hide what the role may not see. Queries the database only if `query` names one. */
export async function findFilteredView(
  client: Queryable,
  query: SentQuery,
  role: string,
): Promise<SourceFailure | undefined> {
  const text = textOf(query);
  const named = [...text.matchAll(INFORMATION_SCHEMA)].map(([, name = '']) => name);
  for (const view of new Set(named)) {
    const message = UNFILTERED.test(view) ? undefined : await hiddenByView(client, query, view, role);
    if (message) return { problem: 'hidden', message };
  }

  const view = STATISTICS_VIEW.exec(text)?.[0];
  if (!view || !MASKED_COLUMN.test(text)) return undefined;
  const { rowCount } = await client.query(`select where pg_has_role('pg_read_all_stats', 'usage')`);
  const message = `${view} hides the details of other roles' sessions from role ${role}. Run "grant pg_read_all_stats to ${role}"`;
  return rowCount ? undefined : { problem: 'hidden', message };
}

function textOf({ sql, values }: SentQuery): string {
  return [sql, ...values].join(' ').toLowerCase();
}

async function hiddenByView(
  client: Queryable,
  query: SentQuery,
  view: string,
  role: string,
): Promise<string | undefined> {
  const filters = FILTERED_VIEWS.filter(({ views }) => views.test(view));
  if (filters.length === 0) {
    return `information_schema.${view} may hide from role ${role} what it does not own or was not granted. Ask the tables of pg_catalog instead`;
  }
  const tree = await parseQuery(query.sql);
  for (const filter of filters) {
    const { column, remedy } = filter;
    if (column && !textOf(query).includes(column) && !mayReadWholeRows(tree, view)) continue;
    const names = await hiddenObjects(client, tree, query.values, filter);
    if (names.length === 0) continue;
    return `information_schema.${view} hides ${column ? `the ${column} of ` : ''}${listSome(names)} from role ${role}. ${remedy}`;
  }
  return undefined;
}

/** With `*`, under new names for its columns, or with the view's name or alias as a value (`v::text`, `to_json(v)`). */
function mayReadWholeRows(tree: SelectStmt | null, view: string): boolean {
  const aliases = findNodes(tree, 'RangeVar').flatMap(({ relname, alias = {} }) => (relname === view ? alias : []));
  if (aliases.length === 0 || aliases.some(({ colnames }) => colnames)) return true;
  const rowNames = ['*', ...aliases.map(({ aliasname = view }) => aliasname)];
  return findNodes(tree, 'ColumnRef').some((column) => rowNames.includes(columnName(column)));
}

/** The objects that the view hides. If the query filters by object or schema name, only those names count. */
async function hiddenObjects(
  client: Queryable,
  tree: SelectStmt | null,
  values: string[],
  { lists, shows }: FilteredView,
): Promise<string[]> {
  // `offset 0` keeps Postgres from trying `shows` on objects of another kind, for which it raises an error.
  const { rows } = await client.query<{ name: string }>(
    `select distinct name from (
       select * from (${lists.sql}) listed
       where (not $2 or relname = any ($1::text[])) and (not $3 or nspname = any ($1::text[])) offset 0) picked
     where not ${shows} order by name limit 100`,
    [[...stringsIn(tree), ...values], filtersBy([lists.nameColumn], tree), filtersBy(lists.schemaColumns, tree)],
  );
  return rows.map(({ name }) => name);
}

/** Whether one of these columns has to equal a constant. Under `not`, or on one side of an `or`, it need not. */
function filtersBy(columns: string[], tree: unknown): boolean {
  const comparisonsIn = (part: unknown): A_Expr[] =>
    findNodes(part, 'A_Expr').filter((comparison) => equalsConstant(columns, comparison));
  const optional = findNodes(tree, 'BoolExpr').flatMap(({ boolop, args = [] }) => {
    if (boolop === 'NOT_EXPR') return args.filter((arg) => !('SubLink' in arg));
    return boolop === 'OR_EXPR' && args.some((arg) => comparisonsIn(arg).length === 0) ? args : [];
  });
  return comparisonsIn(tree).length > new Set(comparisonsIn(optional)).size;
}

/** `column = 'a'` or `column in ('a', $1)`. */
function equalsConstant(columns: string[], { kind, name, lexpr, rexpr }: A_Expr): boolean {
  const isConstant = (node: Node | undefined): boolean => {
    if (node && 'List' in node) return (node.List.items ?? []).every(isConstant);
    if (node && 'TypeCast' in node) return isConstant(node.TypeCast.arg);
    return node !== undefined && ('A_Const' in node || 'ParamRef' in node);
  };
  const isEquality = (kind === 'AEXPR_OP' || kind === 'AEXPR_IN') && namesIn(name).at(-1) === '=';
  const column = asColumn(lexpr);
  return isEquality && column !== undefined && columns.includes(columnName(column)) && isConstant(rexpr);
}
