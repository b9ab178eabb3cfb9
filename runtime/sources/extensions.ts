import type { Node, SelectStmt } from 'libpg-query';
import { listSome } from '../../core/text.ts';
import type { SourceFailure } from '../../criteria/sql/sources.ts';
import { asColumn, findNodes, namesIn, parseQuery, stringsIn } from '../../criteria/sql/syntax.ts';
import type { Queryable } from '../../store/database.ts';
import { calledFunctions, TOUCHED, wordsLiteral, wordsOf } from './called-functions.ts';
import { USER_RELATIONS } from './unreachable-tables.ts';

/** Postgres finds an operator only in a schema that is in the role's search path and that the role may use. */
const UNSEEN_SCHEMAS =
  'select oid from pg_catalog.pg_namespace where nspname <> all (pg_catalog.current_schemas(true))';

const TYPES_WITH_UNSEEN_OPERATORS = `
  select t.oid, t.typnamespace from pg_catalog.pg_type t
  where t.typnamespace in (${UNSEEN_SCHEMAS})
    and exists (select from pg_catalog.pg_operator where oprleft = t.oid and oprnamespace = t.typnamespace)`;

/** Types for which Postgres silently falls back to another type's operators: citext is compared as text. */
export const MISREAD_TYPES = `
  select t.oid, t.typnamespace from pg_catalog.pg_cast
    join pg_catalog.pg_type t on t.oid = castsource join pg_catalog.pg_type other on other.oid = casttarget
  where castcontext = 'i' and other.typnamespace <> t.typnamespace and other.typcategory <> 'A'
    and t.typnamespace in (${UNSEEN_SCHEMAS})`;

/** Defines `types (oid, schema)`: those of `base`, and the domains and arrays over them. */
function withDerivedTypes(base: string): string {
  return `types (oid, schema) as (${base}
    union select t.oid, schema from types join pg_type t on types.oid in (t.typbasetype, t.typelem))`;
}

/** For each row of `found (name, schema)`: name, schema, role and, if needed, the SQL to fix the search path. */
const REPORT = `
  select distinct name, quote_ident(nspname), quote_ident(current_user),
    case when nspname <> all (regexp_split_to_array(replace(path, '"', ''), ' *, *')) then
      format('alter role %I in database %I set search_path = %s', current_user, current_database(),
        concat_ws(', ', nullif(nullif(path, ''), '""'), quote_ident(nspname))) end
  from found join pg_namespace n on n.oid = schema, current_setting('search_path') path
  order by 2, 1 limit 100`;

/** The columns that the role may read, and whose operators it cannot see. */
export const COLUMNS_WITH_UNSEEN_OPERATORS = `
  with recursive ${withDerivedTypes(TYPES_WITH_UNSEEN_OPERATORS)},
  found as (
    select format('%s.%I', name, attname) as name, schema
    from (${USER_RELATIONS}) relations join pg_attribute on attrelid = relations.oid join types on types.oid = atttypid
    where has_column_privilege(attrelid, attnum, 'select') and has_schema_privilege(relnamespace, 'usage'))
  ${REPORT}`;

/** The query's names and strings, without the columns that need no operator: those only counted, listed or tested for NULL. */
function comparedNames(tree: SelectStmt): string[] {
  const inSubqueries = new Set(findNodes(findNodes(tree, 'SubLink'), 'SelectStmt'));
  const plainUses = [
    ...findNodes(tree, 'NullTest').map(({ arg }) => arg),
    ...findNodes(tree, 'FuncCall').flatMap(({ funcname, args = [] }) =>
      namesIn(funcname).at(-1) === 'count' ? args : [],
    ),
    ...[tree, ...findNodes(tree, 'SelectStmt')]
      .filter((select) => !inSubqueries.has(select))
      .flatMap(listedUnderOwnName),
  ];
  const plainNames = new Set(findNodes(plainUses.map(asColumn), 'String'));
  const names = findNodes(tree, 'String').flatMap((name) => (plainNames.has(name) ? [] : (name.sval ?? [])));
  return [...names, ...stringsIn(tree)];
}

/** A union takes the names of its first part. */
function listedUnderOwnName({ larg, targetList = [] }: SelectStmt): (Node | undefined)[] {
  if (larg) return listedUnderOwnName(larg);
  return targetList.flatMap((target) => ('ResTarget' in target && !target.ResTarget.name ? target.ResTarget.val : []));
}

/** As a natural join does, `a in (select * …)`, and a query that gives columns new names. */
function mayCompareUnnamedColumns(tree: SelectStmt): boolean {
  const compared = findNodes(tree, 'SubLink').filter(({ subLinkType }) => subLinkType !== 'EXISTS_SUBLINK');
  const fromItems = (['RangeVar', 'RangeSubselect', 'RangeFunction', 'JoinExpr'] as const).flatMap((kind) =>
    findNodes(tree, kind),
  );
  return (
    findNodes(tree, 'JoinExpr').some(({ isNatural }) => isNatural) ||
    findNodes(compared, 'A_Star').length > 0 ||
    fromItems.some(({ alias }) => alias?.colnames) ||
    findNodes(tree, 'CommonTableExpr').some(({ aliascolnames }) => aliascolnames)
  );
}

/**
 * Run after `sql`, in its transaction. Finds `MISREAD_TYPES` values that `sql` or its functions may have compared.
 * Views keep the operators that they were created with, and so do functions with their own search path.
 */
export async function misreadByQuery(sql: string, seesPart: boolean): Promise<string> {
  const tree = await parseQuery(sql);
  const usesAny = !tree || mayCompareUnnamedColumns(tree);
  return `
    with recursive touched as (${TOUCHED}), ${withDerivedTypes(MISREAD_TYPES)}, ${calledFunctions(sql, seesPart)},
    functions as (
      select * from called join pg_proc using (oid)
      where not exists (select from pg_depend where classid = 'pg_proc'::regclass and objid = oid and deptype = 'e')),
    texts as materialized (
      select ${wordsOf(wordsLiteral(tree ? comparedNames(tree).join(' ') : sql))} as words, oid as schema from pg_namespace
      where oid in (select schema from types)
      union select words, n.oid from functions, pg_namespace n
      where n.oid in (select schema from types) and prosqlbody is null
        and not (strpos(coalesce(proconfig::text, ''), nspname) > 0 and (prosecdef or has_schema_privilege(n.oid, 'usage')))),
    found as (
      select format('%s.%I.%I', relnamespace::regnamespace, relname, attname) as name, schema
      from pg_class c join pg_attribute on attrelid = c.oid join types on types.oid = atttypid join texts using (schema)
      where (relkind = 'c' or relkind not in ('i', 'I') and c.oid in (table touched))
        and (${usesAny} and relkind <> 'c' or ${wordsOf('attname')} <@ words)
      union select format_type(oid, null), schema from types join pg_type using (oid) join texts using (schema)
      where typcategory <> 'A' and (${wordsOf('typname')} || ${wordsOf('typnamespace::regnamespace::text')}) <@ words
      union select format('%I()', proname), schema
      from functions join types on types.oid = any (prorettype || proallargtypes))
    ${REPORT}`;
}

/** What is wrong and what to do, given rows of `misreadByQuery` or `COLUMNS_WITH_UNSEEN_OPERATORS`. */
export function describeUnseenOperators(rows: string[][]): { cause: string; remedy: string } {
  const [, schema, role, setPath] = rows[0] ?? [];
  const names = rows.filter((row) => row[1] === schema).map(([name]) => name as string);
  const path = setPath
    ? ` and "${setPath}", which holds for new connections`
    : `, and keep ${schema} in the role's search_path`;
  return {
    cause: `role ${role} cannot see the operators and functions in schema ${schema}, which are needed for ${listSome(names)}`,
    remedy: `Run "grant usage on schema ${schema} to ${role}"${path}`,
  };
}

export function unseenOperators(rows: string[][]): SourceFailure {
  const { cause, remedy } = describeUnseenOperators(rows);
  return { problem: 'hidden', message: `${cause}. ${remedy}` };
}

/** Adds advice to an error about an unknown operator, function or type, if an unseen extension has one of that name. */
export async function findUnseenExtension(client: Queryable, message: string): Promise<SourceFailure | undefined> {
  const { rows } = await client.query<string[]>({
    text: `
      with found as (
        select 'extension ' || extname as name, extnamespace as schema
        from pg_extension e join pg_depend on refclassid = 'pg_extension'::regclass and refobjid = e.oid
        where extnamespace in (${UNSEEN_SCHEMAS}) and (classid, objid) in (
          select tableoid, oid from pg_proc where proname = any ($1::text[])
          union select tableoid, oid from pg_type where typname = any ($1::text[])
          union select tableoid, oid from pg_operator
          where oprname = any ($1::text[]) and oprleft::regtype::text = any ($1::text[])))
      ${REPORT}`,
    values: [message.match(/\w+|[-+*/<>=~!@#%^&|`?]+/g)],
    rowMode: 'array',
  });
  return rows.length > 0 ? { problem: 'hidden', message: `${message}; ${unseenOperators(rows).message}` } : undefined;
}
