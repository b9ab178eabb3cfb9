import type { SourceFailure } from '../core/sources.ts';
import { listSome } from '../core/text.ts';
import type { Queryable } from './database.ts';

/** The tables and views that a criterion may mean: not Postgres's own, an extension's or the ledger's. */
export const USER_RELATIONS = `
  select c.oid, c.relname, c.relnamespace, c.relowner, c.relispartition, n.nspname,
    format('%I.%I', n.nspname, c.relname) as name
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_.*|information_schema|countersign)$'
    and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')`;

/** The quotation marks of Postgres's translations: "x", « x », «x», »x«, „x“, “x”, 「x」. */
const QUOTED = /["«»„“”「]\s?(.+?)\s?["«»“”」][^"«»“”」]*$/su;

/**
 * Postgres says "does not exist" also of a table that is outside the search path, or in a schema that the role may not
 * use. The table's name is in no field of that error but its `message`. Undefined if there really is no such table.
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

function informationSchema(views: string): RegExp {
  return new RegExp(`\\binformation_schema"?\\s*\\.\\s*"?(${views})\\b`, 'i');
}

/** Views that leave out the tables on which the role lacks a privilege. `shows` says of a table whether it is listed. */
const FILTERED_VIEWS = [
  {
    pattern: informationSchema(
      '(table|referential|check)_constraints|(constraint|view)_(table|column)_usage|triggers|triggered_update_columns|(table|column)_privileges|role_(table|column)_grants',
    ),
    shows: `pg_has_role(relowner, 'usage')`,
    remedy: 'Ask pg_catalog instead (pg_constraint, pg_trigger, pg_depend, has_table_privilege), which hides nothing',
  },
  {
    pattern: informationSchema('columns|key_column_usage'),
    shows: `has_table_privilege(oid, 'select')`,
    remedy: 'Grant it select, or ask pg_attribute, which hides nothing',
  },
  {
    pattern: informationSchema('tables|views'),
    shows: `has_any_column_privilege(oid, 'select')`,
    remedy: 'Grant it select, or ask pg_class, which hides nothing',
  },
];

const STATISTICS_VIEW = /\bpg_stat_(activity|replication|wal_receiver|statements|progress_\w+)\b/i;
/** The columns of those views that are blank for another role's session. Counting the sessions needs no privilege. */
const MASKED_COLUMN =
  /\b(stat(e|us)\w*|query\w*|wait_event\w*|backend_type|(client|sync)_\w+|\w+_(start|lsn|lag)|relid|phase|command)\b/i;

/** Asks the database only if `sql` names a system view that hides, without an error, what the role may not see. */
export async function findFilteredView(
  client: Queryable,
  sql: string,
  role: string,
): Promise<SourceFailure | undefined> {
  for (const { pattern, shows, remedy } of FILTERED_VIEWS) {
    const view = pattern.exec(sql)?.[1];
    const unlisted = view ? await unlistedTables(client, sql, shows) : [];
    if (unlisted.length === 0) continue;
    const message = `information_schema.${view} hides ${listSome(unlisted)} from role ${role}. ${remedy}`;
    return { problem: 'hidden', message };
  }

  const view = STATISTICS_VIEW.exec(sql)?.[0];
  if (!view || !MASKED_COLUMN.test(sql)) return undefined;
  const { rowCount } = await client.query(`select where pg_has_role('pg_read_all_stats', 'usage')`);
  const message = `${view} hides the details of other roles' sessions from role ${role}. Run "grant pg_read_all_stats to ${role}"`;
  return rowCount ? undefined : { problem: 'hidden', message };
}

/** A query that picks its tables or schemas by name is not affected by what is hidden of the others. */
async function unlistedTables(client: Queryable, sql: string, shows: string): Promise<string[]> {
  const literals = [...sql.matchAll(/'([^']*)'/g)].map(([, text]) => text);
  const picks = (column: string): boolean => new RegExp(`\\b${column}\\s*(=|in\\s*\\()\\s*'`, 'i').test(sql);
  const { rows } = await client.query<{ name: string }>(
    `select name from (${USER_RELATIONS}) relations
     where not ${shows} and (not $2 or relname = any ($1::text[])) and (not $3 or nspname = any ($1::text[]))
     order by name limit 100`,
    [literals, picks('table_name'), picks('table_schema')],
  );
  return rows.map(({ name }) => name);
}

/** The schemas with a table that the role was granted and cannot reach. */
export const UNUSABLE_SCHEMAS = `
  select distinct quote_ident(nspname) from (${USER_RELATIONS}) relations
  where has_any_column_privilege(oid, 'select') and not has_schema_privilege(relnamespace, 'usage') order by 1`;

/** A schema, if there are tables and the role may read none. A role that may read only some may be meant to. */
export const NOTHING_READABLE = `
  select min(quote_ident(nspname)) from (${USER_RELATIONS}) relations
  having not bool_or(has_any_column_privilege(oid, 'select'))`;
