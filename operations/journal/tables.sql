-- The tables of the journal that `sql_changes` reads. docs/database-checks.md describes it.
-- The files of this folder also run over an older journal, so each statement is safe to repeat. A change of any file
-- needs a new JOURNAL_VERSION. Avoid new tables and columns: a subscriber that lacks one stops.

-- No other role is granted the private schema, so none can write entries.
create schema if not exists countersign_journal;
create schema if not exists countersign_journal_private;

create table if not exists countersign_journal_private.settings (
  only_row boolean primary key default true check (only_row),
  keep interval not null default '30 days'
);
insert into countersign_journal_private.settings default values on conflict do nothing;

create table if not exists countersign_journal_private.tracked_tables (
  relid regclass primary key,
  -- To notice that another table has taken this one's name.
  name text not null
);

-- An insert leaves the new row, a delete the old row, and an update both.
create table if not exists countersign_journal_private.journal_entries (
  xid xid8 not null,
  at timestamptz not null,
  relid oid not null,
  -- The partition that has the row, or the table itself.
  part oid not null,
  -- i: inserted, d: deleted, o: old in an update, n: new in an update, t: truncated,
  -- x: a write whose rows could not be recorded, h: a hold (see pruning.sql)
  kind "char" not null,
  role text not null,
  label text,
  -- The row as JSON. For a truncate, the new files of the table and its partitions. For x, the error.
  image text not null
);
create index if not exists journal_entries_xid_idx on countersign_journal_private.journal_entries (xid);
-- Without this, a publication of all tables would forbid pruning.
alter table countersign_journal_private.journal_entries replica identity full;

create table if not exists countersign_journal_private.prunings (
  relid oid primary key,
  times bigint not null,
  newest_xid xid8 not null
);

create or replace function countersign_journal_private.refuse_write() returns trigger language plpgsql as $$
begin
  raise insufficient_privilege using message = format('permission denied for table %s: only its owner writes the journal', tg_table_name);
end $$;

-- Members of pg_write_all_data need no grant, but they lack the TRIGGER privilege. Row level security would stop them
-- too, and with them every backup by a member of pg_read_all_data.
do $$
declare
  guarded regclass;
begin
  for guarded in select oid from pg_catalog.pg_class where relnamespace = 'countersign_journal_private'::regnamespace and relkind = 'r' loop
    execute format('create or replace trigger owner_only before insert or update or delete or truncate on %s for each statement
      when (not has_table_privilege(%1$L::regclass, ''trigger'')) execute function countersign_journal_private.refuse_write()', guarded);
    execute format('alter table %s enable always trigger owner_only, disable row level security', guarded);
  end loop;
end $$;
