// Lets a reader see the user's tables. pg_read_all_data would also show it pg_authid and the ledger's claim ids.
import pg from 'pg';
import { HIDE_LEDGER_FROM_READERS } from '../../store/migrate.ts';

/**
 * For Countersign's own Postgres: the role countersign_readers gets every table, whichever role makes it later.
 * deploy/postgres-init.sql has the same text, and a test keeps the two equal.
 */
export const SHARE_EVERY_TABLE = `do $$ begin
  create role countersign_readers;
exception when duplicate_object or unique_violation then
end $$;
create schema if not exists countersign_readers;

-- Grants these schemas and tables, or all. Of the ledger, a criterion gets only the public views.
create or replace function countersign_readers.share(objects oid[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  not_theirs text := '^(pg_.*|information_schema|countersign(_journal|_journal_private|_readers)?)$';
  object text;
begin
  for object in
    select format('usage on schema %I', nspname) from pg_namespace
    where nspname !~ not_theirs and (objects is null or oid = any (objects))
    union all
    select format('select on %I.%I', nspname, relname) from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p', 'v', 'm', 'f', 'S') and (objects is null or c.oid = any (objects))
      and (nspname !~ not_theirs or nspname = 'countersign' and relname in ('agent_tasks', 'agent_task_verifications', 'health'))
  loop
    execute format('grant %s to countersign_readers', object);
  end loop;
end $$;

create or replace function countersign_readers.share_new() returns event_trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform countersign_readers.share(array_agg(objid)) from pg_event_trigger_ddl_commands()
  where command_tag ~ '^(CREATE|SELECT INTO|IMPORT)' and classid in ('pg_class'::regclass, 'pg_namespace'::regclass)
  having count(*) > 0 and to_regrole('countersign_readers') is not null;
exception when others then
  raise warning 'Countersign could not let its checks read this: %', sqlerrm;
end $$;

drop event trigger if exists countersign_readers;
create event trigger countersign_readers on ddl_command_end execute function countersign_readers.share_new();
alter event trigger countersign_readers enable always;
select countersign_readers.share(null);`;

/**
 * For the user's own Postgres, which gets no event trigger: grants what the connected role may grant, and by default
 * privileges what that role and today's owners make later.
 */
export function shareOwnTables(reader: string): string {
  const body = `
    declare
      reader text := ${pg.escapeLiteral(reader)};
      statement text;
    begin
      for statement in
        with schemas as (
          select oid, nspname, nspowner from pg_namespace
          where nspname !~ '^(pg_.*|information_schema|countersign(_journal|_journal_private|_readers)?)$'),
        tables as (
          select oid, relnamespace, relowner from pg_class
          where relkind in ('r', 'p', 'v', 'm', 'f', 'S') and (relnamespace in (select oid from schemas)
            or relnamespace = to_regnamespace('countersign') and relname in ('agent_tasks', 'agent_task_verifications', 'health')))
        select format('grant usage on schema %I', nspname) from schemas where has_schema_privilege(oid, 'usage with grant option')
        union all
        select format('grant select on %s', oid::regclass) from tables
        where has_table_privilege(oid, 'select with grant option') and has_schema_privilege(relnamespace, 'usage')
          and not has_table_privilege(reader, oid, 'select')
        union all
        select format('alter default privileges for role %I grant %s', rolname, what)
        from pg_roles, unnest(array['usage on schemas', 'select on tables', 'select on sequences']) what
        where rolname !~ '^pg_' and pg_has_role(oid, 'usage')
          and (rolname = current_user or oid in (select nspowner from schemas union select relowner from tables))
      loop
        execute format('%s to %I', statement, reader);
      end loop;
    end`;
  return `do ${pg.escapeLiteral(body)}; ${HIDE_LEDGER_FROM_READERS}`;
}
