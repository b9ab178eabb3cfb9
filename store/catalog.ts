import type { Queryable } from './database.ts';
import { readDefinitions } from './migrate.ts';
import { SCHEMA_OBJECTS } from './schema-objects.ts';

// Leaves out disabled triggers, invalid indexes and "not null", which is a constraint only from Postgres 18.
const OBJECTS = `
  with schema as (select oid from pg_namespace where nspname = 'countersign'),
    relations as (select oid, relname, relkind from pg_class where relnamespace in (table schema))
  select name from (
    select 1, format('trigger %s on %s', tgname, relname) from pg_trigger join relations r on r.oid = tgrelid
    where not tgisinternal and tgenabled in ('O', 'A')
    union select 2, format('function %s', proname) from pg_proc where pronamespace in (table schema)
    union select 3, format('table %s', relname) from relations where relkind in ('r', 'p')
    union select 4, format('view %s', relname) from relations where relkind in ('v', 'm')
    union select 5, format('constraint %s on %s', conname, relname) from pg_constraint join relations r on r.oid = conrelid
    where contype <> 'n'
    union select 6, format('%s %s', case when indisunique then 'unique index' else 'index' end, relname)
    from pg_index join relations r on r.oid = indexrelid
    where indisvalid and not exists (select from pg_constraint where conindid = indexrelid and conrelid = indrelid)
  ) objects (rank, name) order by rank, name collate "C"`;

export interface PostgresFacts {
  major: number;
  encoding: string;
  is_standby: boolean;
  is_read_only: boolean;
  skips_triggers: boolean;
  /** The version in this database, or else the one that "create extension" would give. */
  pgvector: string | null;
  /** pgvector's schema, if this role may not use it. */
  closed_schema: string | null;
  role: string;
}

export async function listSchemaObjects(db: Queryable): Promise<string[]> {
  return (await db.query<{ name: string }>(OBJECTS)).rows.map(({ name }) => name);
}

/** The triggers, functions and views of schema/current/, named as `listSchemaObjects` names them. */
export async function listDefinedObjects(): Promise<string[]> {
  const { sql } = await readDefinitions();
  const triggers = sql.matchAll(/^create or replace trigger (\w+) .* on countersign\.(\w+)/gm);
  const others = sql.matchAll(/^create or replace (function|view) countersign\.(\w+)/gm);
  return [
    ...[...triggers].map(([, name, table]) => `trigger ${name} on ${table}`).sort(),
    ...new Set([...others].map(([, kind, name]) => `${kind} ${name}`).sort()),
  ];
}

/** The objects that `migrate` creates and that are missing, disabled or invalid in this database. */
export async function missingSchemaObjects(db: Queryable): Promise<string[]> {
  const present = new Set(await listSchemaObjects(db));
  // Triggers come first: an error message shows only the first few objects, and triggers guard the `verified` state.
  return [...(await listDefinedObjects()), ...SCHEMA_OBJECTS].filter((name) => !present.has(name));
}

export async function readPostgresFacts(db: Queryable): Promise<PostgresFacts> {
  const { rows } = await db.query<PostgresFacts>(`
    select current_setting('server_version_num')::integer / 10000 as major,
      current_setting('server_encoding') as encoding,
      pg_is_in_recovery() as is_standby,
      current_setting('transaction_read_only')::boolean as is_read_only,
      current_setting('session_replication_role') = 'replica' as skips_triggers,
      coalesce(
        (select extversion from pg_extension where extname = 'vector'),
        (select default_version from pg_available_extensions where name = 'vector')) as pgvector,
      (select extnamespace::regnamespace::text from pg_extension
       where extname = 'vector' and not has_schema_privilege(extnamespace, 'usage')) as closed_schema,
      quote_ident(current_user) as role`);
  return rows[0] as PostgresFacts;
}
