-- Removes old entries, except those that an open task needs.

-- Notes every removal of entries, also one by hand, so that a check never mistakes it for "nothing changed".
create or replace function countersign_journal_private.note_pruning() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if tg_op = 'TRUNCATE' then
    insert into countersign_journal_private.prunings as earlier
    select relid, 1, pg_snapshot_xmax(pg_current_snapshot()) from countersign_journal_private.tracked_tables
    on conflict (relid) do update set times = earlier.times + 1, newest_xid = excluded.newest_xid;
  else
    insert into countersign_journal_private.prunings as earlier
    select distinct on (relid) relid, 1, xid from removed where kind <> 'h' order by relid, xid desc
    on conflict (relid) do update set times = earlier.times + 1, newest_xid = greatest(earlier.newest_xid, excluded.newest_xid);
  end if;
  return null;
end $$;

create or replace trigger note_delete after delete on countersign_journal_private.journal_entries
  referencing old table as removed for each statement execute function countersign_journal_private.note_pruning();
create or replace trigger note_update after update on countersign_journal_private.journal_entries
  referencing old table as removed for each statement execute function countersign_journal_private.note_pruning();
create or replace trigger note_truncate after truncate on countersign_journal_private.journal_entries
  for each statement execute function countersign_journal_private.note_pruning();
alter table countersign_journal_private.journal_entries
  enable always trigger note_delete, enable always trigger note_update, enable always trigger note_truncate;

-- A hold keeps every entry that was written after `since`, or by the transaction `oldest_xid` or a later one. Holds are
-- stored among the entries, with xid 0, so that a journal that is replicated needs no new table.
create or replace function countersign_journal_private.holds()
returns table (holder text, since timestamptz, oldest_xid xid8) language plpgsql stable as $$
begin
  return query select label, at, (image::json ->> 'oldest_xid')::xid8 from countersign_journal_private.journal_entries
  where xid = '0' and (image::json ->> 'lapses_at')::timestamptz > now();
end $$;

create or replace function countersign_journal_private.add_hold(holder text, since timestamptz, oldest_xid xid8, lasts interval)
returns void language plpgsql as $$
begin
  insert into countersign_journal_private.journal_entries
  values ('0', since, 0, 0, 'h', session_user, holder, json_build_object('oldest_xid', oldest_xid, 'lapses_at', now() + lasts));
end $$;

-- Workers call this with the oldest transaction that their open tasks need, or null. The hold also covers every task
-- that is claimed later, and with its extra hour a baseline that has been taken and is not in the ledger yet.
create or replace function countersign_journal.hold(holder text, oldest_xid xid8) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if not exists (select from countersign_journal_private.tracked_tables where has_table_privilege(session_user, relid, 'select')) then
    return;
  end if;
  perform from countersign_journal_private.settings for update;
  delete from countersign_journal_private.journal_entries
  where xid = '0' and (label is null or (role, label) = (session_user, left(holder, 200))
    or (image::json ->> 'lapses_at')::timestamptz <= now());
  perform countersign_journal_private.add_hold(left(holder, 200), now() - interval '1 hour',
    least(oldest_xid, pg_snapshot_xmin(pg_current_snapshot())), '30 days');
end $$;

-- Until a worker has said what its open tasks need, they keep all that the present `keep` has promised them.
create or replace function countersign_journal_private.hold_until_workers_report() returns void language plpgsql as $$
begin
  perform countersign_journal_private.add_hold(null, now() - keep, null, keep) from countersign_journal_private.settings
  where not exists (select from countersign_journal_private.holds() where holder is not null);
end $$;

-- An entry may be pruned if it is before both of these.
create or replace function countersign_journal_private.pruning_limits(out before_time timestamptz, out before_xid xid8)
language plpgsql as $$
begin
  select least(clock_timestamp() - (select keep from countersign_journal_private.settings), min(since)),
    coalesce(min(oldest_xid::text::bigint), 9223372036854775807)::text::xid8
  into before_time, before_xid from countersign_journal_private.holds();
end $$;

-- Runs inside other people's writes, so it never waits for another pruning and never fails.
create or replace function countersign_journal_private.prune(most bigint) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  limits record;
begin
  -- Serializable transactions that both read and write a small journal conflict, and one of them fails at its commit.
  if current_setting('transaction_isolation') = 'serializable'
    and pg_relation_size('countersign_journal_private.journal_entries') < pg_size_bytes('100 MB') then
    return;
  end if;
  limits := countersign_journal_private.pruning_limits();
  if (select at < limits.before_time and xid < limits.before_xid
      from countersign_journal_private.journal_entries where xid > '0' order by xid limit 1) then
    perform from countersign_journal_private.settings for update skip locked;
    if not found then return; end if;
    delete from countersign_journal_private.journal_entries where ctid = any (array(
      select ctid from (select ctid, at, xid from countersign_journal_private.journal_entries where xid > '0' order by xid limit most) oldest
      where at < limits.before_time and xid < limits.before_xid));
  end if;
exception when others then
  raise warning 'Countersign could not prune its journal: %', sqlerrm;
end $$;

create or replace function countersign_journal_private.set_keep(wanted interval) returns void language plpgsql as $$
declare
  earlier interval := (select keep from countersign_journal_private.settings);
begin
  if wanted = earlier then return; end if;
  if wanted < earlier then perform countersign_journal_private.hold_until_workers_report(); end if;
  update countersign_journal_private.settings set keep = wanted;
  raise notice sqlstate 'CS002' using message = format(
    'The entries of every tracked table are now kept for %s instead of %s, and for as long as an open task needs them.',
    justify_hours(wanted), justify_hours(earlier));
end $$;

create or replace function countersign_journal_private.prune_all() returns void language plpgsql as $$
declare
  limits record := countersign_journal_private.pruning_limits();
  removed bigint;
begin
  delete from countersign_journal_private.journal_entries where xid > '0' and xid < limits.before_xid and at < limits.before_time;
  get diagnostics removed = row_count;
  if removed > 0 then raise notice sqlstate 'CS002' using message = format('Old entries removed: %s.', removed); end if;

  -- A dump from another server brings transaction ids that this server has yet to give out.
  delete from countersign_journal_private.journal_entries
  where xid >= pg_snapshot_xmax(pg_current_snapshot()) and xid <> pg_current_xact_id();
  get diagnostics removed = row_count;
  if removed > 0 then raise notice sqlstate 'CS002' using message = format('Entries from another server removed: %s.', removed); end if;
  delete from countersign_journal_private.prunings where newest_xid > pg_snapshot_xmax(pg_current_snapshot());
end $$;
