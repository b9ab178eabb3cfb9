import type { SourceFailure } from '../../criteria/sql/sources.ts';
import type { Queryable } from '../../store/database.ts';

/** The user's tables and views: all except those of Postgres, an extension, the ledger or the journal. */
export const USER_RELATIONS = `
  select c.oid, c.relname, c.relnamespace, c.relowner, c.relispartition, n.nspname,
    format('%I.%I', n.nspname, c.relname) as name
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_.*|information_schema|countersign(_journal(_private)?)?)$'
    and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')`;

/** The quotation marks of Postgres's translations: "x", « x », «x», »x«, „x“, “x”, 「x」. */
const QUOTED = /["«»„“”「]\s?(.+?)\s?["«»“”」][^"«»“”」]*$/su;

/** The schemas that the role may not use, although it has select on one of their tables. */
export const UNUSABLE_SCHEMAS = `
  select distinct quote_ident(nspname) from (${USER_RELATIONS}) relations
  where has_any_column_privilege(oid, 'select') and not has_schema_privilege(relnamespace, 'usage') order by 1`;

/** Returns a schema if tables exist and the role may read none. Access to only some tables may be intended. */
export const NOTHING_READABLE = `
  select min(quote_ident(nspname)) from (${USER_RELATIONS}) relations
  having not bool_or(has_any_column_privilege(oid, 'select'))`;

/**
 * Postgres also says "does not exist" for a table outside the search path or in a schema that the role may not use.
 * Only the error's `message` has the table's name. Returns undefined if there really is no such table.
 */
export async function findUnseenTable(
  client: Queryable,
  message: string,
  role: string,
): Promise<SourceFailure | undefined> {
  const { rows } = await client.query<{ name: string; schema: string; usable: boolean }>(
    `select name, quote_ident(nspname) as schema, has_schema_privilege(relnamespace, 'usage') as usable
     from (${USER_RELATIONS}) relations where relname = $1
     order by strpos(current_setting('search_path'), nspname) = 0, name limit 1`,
    [QUOTED.exec(message)?.[1]],
  );
  if (!rows[0]) return undefined;
  const { name, schema, usable } = rows[0];
  const obstacle = usable
    ? `its schema is not in the search_path of role ${role}. Write ${name} in the query`
    : `role ${role} may not use its schema. Run "grant usage on schema ${schema} to ${role}", and see that the query or the role's search_path names that schema`;
  return {
    problem: 'hidden',
    message: `${name} exists, but ${obstacle}. If another table is meant, write its schema in the query`,
  };
}
