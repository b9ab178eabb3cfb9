-- What any role may ask of the journal.

-- Whether the current role may read every row and column of a table.
create or replace function countersign_journal.may_read(relid oid) returns boolean language sql stable
return (
  select has_table_privilege(t.oid, 'select') and has_schema_privilege(t.relnamespace, 'usage') and (
    not row_security_active(t.oid) or (
      select bool_or(polpermissive and shows_all) and bool_and(polpermissive or shows_all)
      from pg_catalog.pg_policy, lateral (select pg_get_expr(polqual, polrelid) = 'true' as shows_all) qual
      where polrelid = t.oid and polcmd in ('r', '*') and polqual is not null
        and exists (select from unnest(polroles) named where named = 0 or pg_has_role(named, 'usage'))) is true)
  from pg_catalog.pg_class t where t.oid = relid);

-- Both views have a join, so that nobody can write through them.
create or replace view countersign_journal.changes with (security_barrier) as
select entry.* from countersign_journal_private.journal_entries entry
join (select relid::oid from countersign_journal_private.tracked_tables where countersign_journal.may_read(relid) offset 0) readable
  using (relid);

create or replace view countersign_journal.tracked as
select t.relid::oid, t.name, coalesce(p.times, 0) as prunings, p.newest_xid as newest_pruned_xid
from countersign_journal_private.tracked_tables t left join countersign_journal_private.prunings p on p.relid = t.relid;

-- The tables that a name may mean, with or without its schema and quotes. More than one means that it is ambiguous.
create or replace function countersign_journal.find_tables(given text) returns setof oid language sql stable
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
create or replace function countersign_journal.lost_value(of_type anyelement, name text, digest text) returns anyelement language plpgsql stable as $$
begin
  raise 'a condition reads a large value of % that the table no longer has. The journal keeps only a digest of a value over 2,000 bytes, so put that column in "columns" instead', name;
end $$;
