-- Adds and removes the triggers of a table.

create or replace function countersign_journal_private.find_table(given text) returns regclass language plpgsql as $$
declare
  matches regclass[] := array(select countersign_journal.find_tables(given));
begin
  if cardinality(matches) = 0 then raise 'There is no table %.', given; end if;
  if cardinality(matches) > 1 then raise '% may mean %. Write its schema too.', given, array_to_string(matches, ' or '); end if;
  return matches[1];
end $$;

-- Changes only what is missing: a check that finds a trigger changed since the claim never passes.
create or replace function countersign_journal_private.track(target regclass) returns void language plpgsql as $$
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

create or replace function countersign_journal_private.untrack(target regclass) returns void language plpgsql as $$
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

-- Members of pg_read_all_data read the entries without a grant, and only row level security stops them. It stops their
-- pg_dump too, so the entries have it only while a tracked table has, which stops that pg_dump anyway.
create or replace function countersign_journal_private.match_row_security() returns void language plpgsql as $$
declare
  is_needed boolean := exists (
    select from countersign_journal_private.tracked_tables join pg_catalog.pg_class on oid = relid where relrowsecurity);
begin
  if is_needed <> (select relrowsecurity from pg_catalog.pg_class where oid = 'countersign_journal_private.journal_entries'::regclass) then
    execute format('alter table countersign_journal_private.journal_entries %s row level security', case when is_needed then 'enable' else 'disable' end);
  end if;
end $$;

revoke execute on all functions in schema countersign_journal_private from public;
grant execute on all functions in schema countersign_journal to public;
-- Whoever creates a partition needs this, since the partition gets a copy of the row trigger.
grant execute on function countersign_journal_private.record_row() to public;
