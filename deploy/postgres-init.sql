-- Run by the Postgres image when its volume is new. Safe to run again, which brings an older volume up to date.
\getenv reader_password READER_PASSWORD

create extension if not exists vector;
select format('create role countersign_reader login password %L', :'reader_password')
where to_regrole('countersign_reader') is null \gexec

-- The reader gets every table of the user's. pg_read_all_data would also show it pg_authid and the ledger's claim ids.
do $$ begin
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
select countersign_readers.share(null);

grant countersign_readers to countersign_reader;
select 'revoke pg_read_all_data from countersign_reader' where pg_has_role('countersign_reader', 'pg_read_all_data', 'member') \gexec
-- A grant does not get past row level security.
alter role countersign_reader bypassrls;
-- This writes to the WAL even in a read-only transaction, so a criterion could fill the disk. Its arguments vary by version.
select format('revoke execute on function %s from public', oid::regprocedure)
from pg_proc where proname = 'pg_logical_emit_message' \gexec

select format('create database %I', name) from unnest('{temporal, temporal_visibility}'::text[]) name
where name not in (select datname from pg_database) \gexec
revoke connect on database temporal, temporal_visibility from public;
