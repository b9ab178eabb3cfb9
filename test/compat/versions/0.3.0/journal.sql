-- The journal of row changes that `sql_changes` reads. docs/changes.md describes it.

-- No other role is granted the private schema, so none can write entries.
create schema countersign_journal;
create schema countersign_journal_private;

create table countersign_journal_private.settings (
  only_row boolean primary key default true check (only_row),
  keep interval not null default '30 days'
);
insert into countersign_journal_private.settings default values;

create table countersign_journal_private.tracked_tables (
  relid regclass primary key,
  -- To notice that another table has taken this one's name.
  name text not null
);

-- An insert leaves the new row, a delete the old row, and an update both.
create table countersign_journal_private.journal_entries (
  xid xid8 not null,
  at timestamptz not null,
  relid oid not null,
  -- The partition that has the row, or the table itself.
  part oid not null,
  -- i: inserted, d: deleted, o: old in an update, n: new in an update, t: truncated
  kind "char" not null,
  role text not null,
  label text,
  -- The row as JSON. For a truncate, the new files of the table and its partitions.
  image text not null
);
create index on countersign_journal_private.journal_entries (xid);
-- Without this, a publication of all tables would forbid pruning.
alter table countersign_journal_private.journal_entries replica identity full;

create table countersign_journal_private.prunings (
  relid oid primary key,
  times bigint not null,
  newest_xid xid8 not null
);

-- Members of pg_read_all_data and pg_write_all_data need no grant, but they are subject to row level security.
alter table countersign_journal_private.settings enable row level security;
alter table countersign_journal_private.tracked_tables enable row level security;
alter table countersign_journal_private.journal_entries enable row level security;
alter table countersign_journal_private.prunings enable row level security;

-- Pruning

-- Notes every removal of entries, also one by hand, so that a check never mistakes it for "nothing changed".
create function countersign_journal_private.note_pruning() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if tg_op = 'TRUNCATE' then
    insert into countersign_journal_private.prunings as earlier
    select relid, 1, pg_snapshot_xmax(pg_current_snapshot()) from countersign_journal_private.tracked_tables
    on conflict (relid) do update set times = earlier.times + 1, newest_xid = excluded.newest_xid;
  else
    insert into countersign_journal_private.prunings as earlier
    select distinct on (relid) relid, 1, xid from removed order by relid, xid desc
    on conflict (relid) do update set times = earlier.times + 1, newest_xid = greatest(earlier.newest_xid, excluded.newest_xid);
  end if;
  return null;
end $$;

create trigger note_delete after delete on countersign_journal_private.journal_entries
  referencing old table as removed for each statement execute function countersign_journal_private.note_pruning();
create trigger note_update after update on countersign_journal_private.journal_entries
  referencing old table as removed for each statement execute function countersign_journal_private.note_pruning();
create trigger note_truncate after truncate on countersign_journal_private.journal_entries
  for each statement execute function countersign_journal_private.note_pruning();
alter table countersign_journal_private.journal_entries
  enable always trigger note_delete, enable always trigger note_update, enable always trigger note_truncate;

-- Runs inside other people's writes, so it never waits for another pruning and never fails.
create function countersign_journal_private.prune(most bigint) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  cutoff timestamptz;
begin
  select clock_timestamp() - keep into cutoff from countersign_journal_private.settings;
  if (select at from countersign_journal_private.journal_entries order by xid limit 1) < cutoff then
    perform from countersign_journal_private.settings for update skip locked;
    if not found then return; end if;
    delete from countersign_journal_private.journal_entries where ctid = any (array(
      select ctid from (select ctid, at from countersign_journal_private.journal_entries order by xid limit most) oldest
      where at < cutoff));
  end if;
exception when others then
  raise warning 'Countersign could not prune its journal: %', sqlerrm;
end $$;

-- Recording

-- Replaces a large value by its digest, and marks a JSON null, which to_json() writes like a SQL NULL. `fields` is the
-- row as a record literal, where only a SQL NULL is empty. A value that could be taken for a marker is digested too.
create function countersign_journal_private.with_markers(image text, fields text) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select json_object_agg(key, case
      when octet_length(value::text) > 2000 or strpos(value::text, '$countersign') > 0
        then json_build_object('$countersign', encode(sha256(convert_to(value::text, 'UTF8')), 'base64'))
      when json_typeof(value) = 'null' and field[1] <> '' then '{"$countersign": "null"}'
      else value end)
    from rows from (json_each(image::json), regexp_matches(fields, '[(,]("(?:[^"]|"")*"|[^,)]*)', 'g')) given (key, value, field));
exception when data_exception then
  -- A json column may hold text that Postgres cannot parse, such as a NUL. That must not fail the write.
  return image;
end $$;

-- This function and the next two fix the settings that change how a value is written as text.
create function countersign_journal.digest_of(value anyelement) returns text
language sql stable set search_path = pg_catalog, pg_temp
set timezone = 'UTC' set datestyle = 'ISO' set intervalstyle = 'postgres' set extra_float_digits = 3 set bytea_output = 'hex'
as $$ select encode(sha256(convert_to(to_json(value)::text, 'UTF8')), 'base64') $$;

-- For ordinary tables: one insert for a whole statement is several times faster than one for each row.
create function countersign_journal_private.record_statement() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off
set timezone = 'UTC' set datestyle = 'ISO' set intervalstyle = 'postgres' set extra_float_digits = 3 set bytea_output = 'hex'
as $$
declare
  writer xid8 := pg_current_xact_id();
  written_at timestamptz := clock_timestamp();
  login_role text := session_user;
  task text := nullif(left(current_setting('countersign.task', true), 200), '');
  written bigint;
begin
  if tg_op = 'TRUNCATE' then
    insert into countersign_journal_private.journal_entries
    select writer, written_at, tg_relid, tg_relid, 't', login_role, task, json_agg(pg_relation_filenode(part))
    from (select relid from pg_partition_tree(tg_relid) union select tg_relid) parts (part);
    return null;
  end if;
  if tg_op <> 'INSERT' then
    insert into countersign_journal_private.journal_entries
    select writer, written_at, tg_relid, tg_relid, case tg_op when 'UPDATE' then 'o' else 'd' end::"char", login_role, task,
      case when octet_length(image) > 2000 or image like '%$countersign%' or image like '%null%' and fields::text like '%null%'
        then countersign_journal_private.with_markers(image, fields::text) else image end
    from (select to_json(old_rows.*)::text, row(old_rows.*) from old_rows offset 0) changed (image, fields);
  end if;
  if tg_op <> 'DELETE' then
    insert into countersign_journal_private.journal_entries
    select writer, written_at, tg_relid, tg_relid, case tg_op when 'UPDATE' then 'n' else 'i' end::"char", login_role, task,
      case when octet_length(image) > 2000 or image like '%$countersign%' or image like '%null%' and fields::text like '%null%'
        then countersign_journal_private.with_markers(image, fields::text) else image end
    from (select to_json(new_rows.*)::text, row(new_rows.*) from new_rows offset 0) changed (image, fields);
  end if;
  -- On average, writes remove old entries at least twice as fast as they add new ones.
  get diagnostics written = row_count;
  if hashtext(written_at::text) & 255 < written then
    perform countersign_journal_private.prune(greatest(1024, 4 * written));
  end if;
  return null;
end $$;

-- For partitioned tables and logical replicas: only a row trigger fires in a later partition, and for replicated rows.
create function countersign_journal_private.record_row() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off
set timezone = 'UTC' set datestyle = 'ISO' set intervalstyle = 'postgres' set extra_float_digits = 3 set bytea_output = 'hex'
as $$
declare
  written_at timestamptz := clock_timestamp();
begin
  insert into countersign_journal_private.journal_entries
  select pg_current_xact_id(), written_at, coalesce(pg_partition_root(tg_relid), tg_relid), tg_relid, kind::"char", session_user,
    nullif(left(current_setting('countersign.task', true), 200), ''),
    case when octet_length(image) > 2000 or image like '%$countersign%' or image like '%null%' and fields::text like '%null%'
      then countersign_journal_private.with_markers(image, fields::text) else image end
  from (values
    (case tg_op when 'UPDATE' then 'o' else 'd' end, to_json(old)::text, old),
    (case tg_op when 'UPDATE' then 'n' else 'i' end, to_json(new)::text, new)) changed (kind, image, fields)
  where image is not null;
  if hashtext(written_at::text) & 255 = 0 then perform countersign_journal_private.prune(1024); end if;
  return null;
end $$;

-- Reading

-- Whether the current role may read every row and column of a table.
create function countersign_journal.may_read(relid oid) returns boolean language sql stable
return (
  select has_table_privilege(t.oid, 'select') and has_schema_privilege(t.relnamespace, 'usage') and (
    not row_security_active(t.oid) or (
      select bool_or(polpermissive and shows_all) and bool_and(polpermissive or shows_all)
      from pg_catalog.pg_policy, lateral (select pg_get_expr(polqual, polrelid) = 'true' as shows_all) qual
      where polrelid = t.oid and polcmd in ('r', '*') and polqual is not null
        and exists (select from unnest(polroles) named where named = 0 or pg_has_role(named, 'usage'))) is true)
  from pg_catalog.pg_class t where t.oid = relid);

-- Both views have a join, so that nobody can write through them.
create view countersign_journal.changes with (security_barrier) as
select entry.* from countersign_journal_private.journal_entries entry
join (select relid::oid from countersign_journal_private.tracked_tables where countersign_journal.may_read(relid) offset 0) readable
  using (relid);

create view countersign_journal.tracked as
select t.relid::oid, t.name, coalesce(p.times, 0) as prunings, p.newest_xid as newest_pruned_xid
from countersign_journal_private.tracked_tables t left join countersign_journal_private.prunings p on p.relid = t.relid;

-- The tables that a name may mean, with or without its schema and quotes. More than one means that it is ambiguous.
create function countersign_journal.find_tables(given text) returns setof oid language sql stable
begin atomic
  select t.oid
  from pg_catalog.pg_class t join pg_catalog.pg_namespace n on n.oid = t.relnamespace,
    unnest(array[t.relname, n.nspname || '.' || t.relname]) name
  where t.relkind in ('r', 'p', 'v', 'm', 'f') and t.relpersistence <> 't'
    and lower(replace(name, '"', '')) = lower(replace(given, '"', '') collate "C")
  order by pg_table_is_visible(t.oid) desc, replace(name, '"', '') = replace(given, '"', '') desc
  fetch first row with ties;
end;

-- Stands in for a large value that a condition reads, if the table no longer has that value. Without the digest, which
-- differs from row to row, the planner might call it.
create function countersign_journal.lost_value(of_type anyelement, name text, digest text) returns anyelement language plpgsql stable as $$
begin
  raise 'a condition reads a large value of % that the table no longer has. The journal keeps only a digest of a value over 2,000 bytes, so put that column in "columns" instead', name;
end $$;

-- Tracking

create function countersign_journal_private.find_table(given text) returns regclass language plpgsql as $$
declare
  matches regclass[] := array(select countersign_journal.find_tables(given));
begin
  if cardinality(matches) = 0 then raise 'There is no table %.', given; end if;
  if cardinality(matches) > 1 then raise '% may mean %. Write its schema too.', given, array_to_string(matches, ' or '); end if;
  return matches[1];
end $$;

-- Changes only what is missing: a check that finds a trigger changed since the claim never passes.
create function countersign_journal_private.track(target regclass) returns void language plpgsql as $$
declare
  t pg_catalog.pg_class := (select c from pg_catalog.pg_class c where oid = target);
  full_name text := format('%s.%I', t.relnamespace::regnamespace, t.relname);
  by_row boolean := t.relkind = 'p' or exists (select from pg_catalog.pg_subscription_rel where srrelid = target);
  refusal text := case
    when t.relkind not in ('r', 'p') then 'it is a view or a foreign table. Track the tables behind it'
    when t.relnamespace::regnamespace::text ~ '^(pg_.*|information_schema|countersign(_journal_private)?)$'
      then 'it belongs to Postgres or to Countersign'
    when t.relispartition then format('it is a partition. Track %s', pg_partition_root(target))
    when t.relkind = 'r' and exists (select from pg_catalog.pg_inherits where target in (inhrelid, inhparent))
      then 'it uses inheritance, where a write through one table fires no statement trigger of the other'
    when t.relpersistence = 'u' then 'it is unlogged, so a crash empties it without a trigger. Make it logged'
    when not exists (select from pg_catalog.pg_constraint where conrelid = target and contype = 'p')
      then 'it has no primary key, so an update cannot be told from a delete and an insert. Add one'
    when not pg_has_role(t.relowner, 'usage') then format('it belongs to role %s. Connect as that role', t.relowner::regrole)
  end;
  wanted record;
begin
  if refusal is not null then raise '% cannot be tracked: %.', target, refusal; end if;
  for wanted in select * from (values
    ('countersign_insert', not by_row, 'insert', 'referencing new table as new_rows', 'statement'),
    ('countersign_update', not by_row, 'update', 'referencing old table as old_rows new table as new_rows', 'statement'),
    ('countersign_delete', not by_row, 'delete', 'referencing old table as old_rows', 'statement'),
    ('countersign_row', by_row, 'insert or update or delete', '', 'row'),
    ('countersign_truncate', true, 'truncate', '', 'statement')) triggers (name, is_needed, events, tables, level)
  loop
    if not wanted.is_needed then
      if exists (select from pg_catalog.pg_trigger where tgrelid = target and tgname = wanted.name) then
        execute format('drop trigger %I on %s', wanted.name, target);
      end if;
    elsif exists (
      select from (select target union select relid from pg_partition_tree(target) where wanted.level = 'row') parts (part)
      where not exists (
        select from pg_catalog.pg_trigger
        where tgrelid = part and tgname = wanted.name and tgenabled = 'A' and tgqual is null
          and tgfoid = ('countersign_journal_private.record_' || wanted.level)::regproc)
    ) then
      execute format('create or replace trigger %I after %s on %s %s for each %s execute function countersign_journal_private.record_%5$s()',
        wanted.name, wanted.events, target, wanted.tables, wanted.level);
      execute format('alter table %s enable always trigger %I', target, wanted.name);
    end if;
  end loop;
  delete from countersign_journal_private.tracked_tables
  where name = full_name and not exists (select from pg_catalog.pg_class where oid = relid);
  update countersign_journal_private.tracked_tables set name = relid::oid::text where name = full_name and relid <> target;
  insert into countersign_journal_private.tracked_tables values (target, full_name)
  on conflict (relid) do update set name = excluded.name;
end $$;

create function countersign_journal_private.untrack(target regclass) returns void language plpgsql as $$
declare
  name text;
begin
  for name in select tgname from pg_catalog.pg_trigger join pg_catalog.pg_proc p on p.oid = tgfoid
    where tgrelid = target and tgparentid = 0 and pronamespace = 'countersign_journal_private'::regnamespace
  loop
    execute format('drop trigger %I on %s', name, target);
  end loop;
  delete from countersign_journal_private.tracked_tables where relid = target;
  delete from countersign_journal_private.journal_entries where relid = target;
  delete from countersign_journal_private.prunings where relid = target;
end $$;

-- Takes back whatever the owner's default privileges have granted.
do $$
declare
  statement text;
begin
  for statement in
    select distinct format('revoke all on %s from %s', name, case grantee when 0 then 'public' else grantee::regrole::text end)
    from (
      select 'schema ' || nspname, nspowner, nspacl from pg_catalog.pg_namespace where nspname ~ '^countersign_journal(_private)?$'
      union all
      select oid::regclass::text, relowner, relacl from pg_catalog.pg_class
      where relnamespace in ('countersign_journal'::regnamespace, 'countersign_journal_private'::regnamespace)
    ) objects (name, owner, acl), aclexplode(acl)
    where grantee <> owner
  loop
    execute statement;
  end loop;
end $$;

revoke execute on all functions in schema countersign_journal_private from public;
grant usage on schema countersign_journal to public;
grant select on countersign_journal.changes, countersign_journal.tracked to public;
grant execute on all functions in schema countersign_journal to public;
-- Whoever creates a partition needs this, since the partition gets a copy of the row trigger.
grant execute on function countersign_journal_private.record_row() to public;
