-- Run by the Postgres image when its volume is new. Safe to run again, which brings an older volume up to date.
\getenv reader_password READER_PASSWORD

create extension if not exists vector;
select format('create role countersign_reader login password %L in role pg_read_all_data', :'reader_password')
where to_regrole('countersign_reader') is null \gexec
-- pg_read_all_data does not get past row level security.
alter role countersign_reader bypassrls;
-- This writes to the WAL even in a read-only transaction, so a criterion could fill the disk. Its arguments vary by version.
select format('revoke execute on function %s from public', oid::regprocedure)
from pg_proc where proname = 'pg_logical_emit_message' \gexec

select format('create database %I', name) from unnest('{temporal, temporal_visibility}'::text[]) name
where name not in (select datname from pg_database) \gexec
revoke connect on database temporal, temporal_visibility from public;
