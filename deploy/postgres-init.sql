-- Run once by the Postgres image, when its volume is new.
\getenv reader_password READER_PASSWORD

create extension vector;
create role countersign_reader login password :'reader_password' in role pg_read_all_data;
-- This writes to the WAL even in a read-only transaction, so a criterion could fill the disk.
revoke execute on function pg_logical_emit_message(bool, text, text, bool), pg_logical_emit_message(bool, text, bytea, bool) from public;

create database temporal;
create database temporal_visibility;
revoke connect on database temporal, temporal_visibility from public;
