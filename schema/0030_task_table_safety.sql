-- The ledger and the cut-over leave the user's database as it was: replication, finished rows, and columns of any type.

-- Under a publication, Postgres refuses to update or delete in a table that has neither this nor a primary key.
alter table countersign.counters replica identity full;
alter table countersign.dependency_lock replica identity full;

---- Finished rows

-- The worker reopens a finished row only for a mark that shows that the ledger knew of that finish. A restored ledger
-- does not. `unverified` covers every finished row but a verified one.
alter table countersign.stale_rows add column reopens text default 'any' constraint known_reopening check (reopens in ('unverified', 'any'));
alter table countersign.stale_rows alter column reopens drop default;

create or replace function countersign.mark_row_stale() returns trigger language plpgsql as $$
declare
  pattern text := (select id_pattern from countersign.task_table);
begin
  if pattern is null then return null; end if;
  insert into countersign.stale_rows (row_id, reopens)
  select * from (
    select coalesce(new.routine_id, new.root_id), case
      when tg_op = 'UPDATE' then case when old.state in ('done', 'pending_review') then 'unverified' end
      -- A routine's next run, or an operator's `reopen`.
      when new.routine_id is not null and new.fix_number = 0
        or exists (select from countersign.tasks where root_id = new.root_id and state = 'verified') then 'any'
      -- The correction of an earlier run, while the row shows a later one.
      when exists (select from countersign.tasks where routine_id = new.routine_id and occurrence > new.occurrence) then 'any'
      when new.fix_number > 0 then 'unverified' end
    union select coalesce(routine_id, root_id), null from countersign.tasks
    where new.state = 'verified' and depends_on <> '{}'
      and depends_on && array(select fix.id from countersign.tasks fix where fix.root_id = new.root_id)
  ) changed (row_id, reopens) where row_id ~ pattern;
  return null;
end $$;

-- How an operator asks for a finished row to follow its task again.
create function countersign.reopen_row(id anycompatible) returns void language plpgsql as $$
begin
  perform countersign.require_latest_task(concat(id));
  insert into countersign.stale_rows (row_id, reopens) values (concat(id), 'any');
end $$;

revoke execute on function countersign.reopen_row from public;

---- Reading and moving a row

-- SQL for the mapped columns of `their_row`, as jsonb. Other columns stay unread, since converting one can fail.
create function countersign.mapped_cells(tasks regclass, columns jsonb, their_row text, with_generated boolean) returns text
language sql stable
return (
  select format('jsonb_build_object(%s)', string_agg(format('%L, %s.%1$I', attname, their_row), ', '))
  from pg_attribute
  where attrelid = tasks and attname in (select value from jsonb_each_text(columns)) and (with_generated or attgenerated = '')
);

-- An update that moves a row to another partition goes on as a delete and an insert. This lets those two pass.
create function countersign.allow_move(part oid, their_row anyelement) returns void language plpgsql as $$
declare
  bounds text := pg_get_partition_constraintdef(part);
  moves boolean;
begin
  if bounds is null then return; end if;
  execute format('select not (%s) from (select ($1).*) their_row', bounds) into moves using their_row;
  if moves then perform set_config('countersign.moving_row', 'on', true); end if;
end $$;

create or replace function countersign.pass_on_write() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  layout countersign.task_table := (select t from countersign.task_table t);
  was jsonb;
  written jsonb;
  fault text;
  task text;
  agent text;
  status text;
begin
  if current_setting('countersign.updating_rows', true) = 'on' then return coalesce(new, old); end if;
  if current_setting('countersign.moving_row', true) = 'on' then
    if tg_op = 'INSERT' then perform set_config('countersign.moving_row', '', true); end if;
    return coalesce(new, old);
  end if;
  if tg_op = 'INSERT' then
    perform countersign.refuse('forbidden', format('%s takes no new rows since its cut-over. Create the task with countersign.request_create()', tg_table_name));
  elsif tg_op <> 'UPDATE' then
    perform countersign.refuse('forbidden', format('%s keeps its rows since its cut-over. An operator can run: countersign task cancel', tg_table_name));
  end if;

  -- A generated column has no new value yet, so it counts as unchanged.
  execute format('select %s, %1$s || %s',
    countersign.mapped_cells(tg_relid, layout.columns, '($1)', true), countersign.mapped_cells(tg_relid, layout.columns, '($2)', false))
  into was, written using old, new;
  if not was ?& array[layout.columns ->> 'id', layout.columns ->> 'status', layout.columns ->> 'agent_name'] then
    perform countersign.refuse('not_ready', format('%s has lost a column since its cut-over. Run countersign.cut_over() again, with the new name in its map', tg_table_name));
  end if;
  was := countersign.in_our_words(was, layout);
  written := countersign.in_our_words(written, layout);
  fault := countersign.fault_of_write(was, written);
  if fault is not null then
    perform countersign.refuse('forbidden', format('row %s of %s: %s', was ->> 'id', tg_table_name, fault));
  end if;
  agent := written ->> 'agent_name';
  status := written ->> 'status';
  if status = was ->> 'status' and status not in ('claimed', 'in_progress') then
    perform countersign.allow_move(tg_relid, new);
    return new;
  end if;
  task := countersign.require_latest_task(was ->> 'id');

  if status = 'done' then
    perform countersign.complete_task(task, coalesce(written ->> 'last_result', ''), agent);
    if layout.columns ? 'verification_status' then
      new := jsonb_populate_record(new, jsonb_build_object(
        layout.columns ->> 'verification_status', countersign.their_word(layout.words -> 'verification_status', 'pending_review')));
    end if;
  elsif was ->> 'status' = 'pending' or status in ('failed', 'blocked') then
    begin
      perform countersign.require_workable(task, agent);
    exception when object_not_in_prerequisite_state then
      if sqlerrm not like 'already_claimed:%' or status in ('failed', 'blocked') then raise; end if;
      -- An agent that loses the race for a row expects to update none, and not an error.
      raise warning '%', sqlerrm;
      return null;
    end;
    if was ->> 'status' = 'pending' then
      perform countersign.queue_request('claim', agent, task, jsonb_build_object('started_at', now()), true);
    end if;
    if status in ('failed', 'blocked') then
      perform countersign.queue_request(case status when 'failed' then 'fail' else 'block' end, agent, task, jsonb_build_object(
        'reason', coalesce(nullif(left(btrim(written ->> 'last_result', E' \t\r\n'), 5000), ''), 'It gave no reason.')), true);
    end if;
  elsif agent is distinct from was ->> 'agent_name' then
    perform countersign.refuse('already_claimed', format('%s is held by %s', task, was ->> 'agent_name'));
  elsif not exists (select from countersign.sql_requests where task_id = task and outcome is null and from_table) then
    perform countersign.queue_request('heartbeat', agent, task, '{}', true);
  end if;
  insert into countersign.stale_rows (row_id, reopens) values (was ->> 'id', 'unverified');
  perform countersign.allow_move(tg_relid, new);
  return new;
end $$;

---- The cut-over

create or replace function countersign.fault_of_row(our_row jsonb, layout countersign.task_table) returns text language sql stable as $$
select case
  when not jsonb_path_query_array(layout.words, '$.status.*') ? coalesce(our_row ->> 'status', '')
    then format('has the status "%s". Add it to the map, in that exact spelling', our_row ->> 'status')
  when not jsonb_path_query_array(layout.words, '$.verification_status.*') ? coalesce(nullif(our_row ->> 'verification_status', ''), 'none')
    then format('has the verification status "%s". Add it to the map, in that exact spelling', our_row ->> 'verification_status')
  when exists (select from countersign.routines where id = our_row ->> 'id') then null
  when not exists (select from countersign.tasks where id = our_row ->> 'id') then 'has not been imported. Import it, or delete it'
  -- After a restore of the ledger. The row stays finished.
  when our_row ->> 'status' in ('done', 'failed', 'cancelled') and exists (select from countersign.task_table) then null
  -- The worker would overwrite such a row. Once a task has been claimed here, its row is merely behind.
  else (
    select format('has gone from %s to %s since the import. Set it back, and repeat that write after the cut-over',
      imported.data ->> 'status', our_row ->> 'status')
    from countersign.events imported join countersign.agent_tasks shown on shown.id = imported.task_id
    where imported.task_id = our_row ->> 'id' and imported.type = 'imported'
      and our_row ->> 'status' not in (imported.data ->> 'status', shown.status, 'blocked') and shown.correction_task_id is null
      and not exists (select from countersign.events e where e.task_id = shown.id and e.type in ('claimed', 'cancelled')))
end $$;

create or replace function countersign.cut_over(tasks regclass, map text default '') returns void
language plpgsql set row_security = off as $$
declare
  layout countersign.task_table := countersign.layout_of(tasks, map);
  blocked text := countersign.their_word(layout.words -> 'status', 'blocked');
  fault text;
  none_is_null boolean;
  is_first boolean := not exists (select from countersign.task_table);
  our_rows text := format('select countersign.in_our_words(%s, $1) as our_row from %s t offset 0',
    countersign.mapped_cells(tasks, layout.columns, 't', true), tasks);
  done jsonb;
begin
  perform countersign.refuse('invalid', format('%s has no column %s. Name yours in the map, as in: yours=%2$s', tasks, needed))
  from unnest(array['id', 'status', 'agent_name']) needed where (layout.columns ? needed) is not true;
  perform countersign.refuse('already_exists', format('%s has been cut over, and only one table can be', tgrelid::regclass))
  from pg_trigger where tgfoid = 'countersign.pass_on_write'::regproc and tgparentid = 0 and tgrelid <> tasks;

  -- Creating a trigger locks the table, so no write falls between the check of the rows and the commit.
  execute format('create or replace trigger countersign before insert or update or delete on %s
    for each row execute function countersign.pass_on_write()', tasks);
  execute format('create or replace trigger countersign_truncate before truncate on %s execute function countersign.pass_on_write()', tasks);
  execute format($find$
    select string_agg(format('Row %%s %%s.', our_row ->> 'id', fault), E'\n') from (
      select our_row, fault from (%s) our_rows, countersign.fault_of_row(our_row, $1) fault
      where fault is not null limit 20) faults $find$, our_rows) into fault using layout;
  if fault is not null then perform countersign.refuse('not_ready', format(E'%s cannot be cut over yet.\n%s', tasks, fault)); end if;

  begin
    perform set_config('countersign.updating_rows', 'on', true);
    execute format('update %1$s set %2$I = %3$L where %4$I = (select %4$I from %1$s order by %2$I::text = %5$L desc limit 1)',
      tasks, layout.columns ->> 'status', blocked, layout.columns ->> 'id', countersign.their_word(layout.words -> 'status', 'pending'));
    raise sqlstate 'CS001';
  exception
    when sqlstate 'CS001' then
    when data_exception or integrity_constraint_violation then
      perform countersign.refuse('invalid', format(
        '%s does not take the status "%s" (%s). Allow it, or name yours in the map, as in: on_hold=blocked', tasks, blocked, sqlerrm));
  end;

  -- Agents may look for work by "verification_status is null", so a table that uses null for none goes on doing so.
  if layout.columns ? 'verification_status' then
    execute format('select bool_or(%2$I is null) and bool_or(%2$I::text = %3$L) is not true from %1$s',
      tasks, layout.columns ->> 'verification_status', countersign.their_word(layout.words -> 'verification_status', 'none'))
    into none_is_null;
    if none_is_null then layout.words := jsonb_set(layout.words, array['verification_status', ''], '"none"'); end if;
  end if;

  delete from countersign.task_table;
  insert into countersign.task_table select (layout).*;

  -- A restored ledger lacks each "done" since its backup, so those are checked again. Without a column for the verdict,
  -- a failed check could not tell a verified row from another, and would reopen it.
  if not is_first then
    for done in execute format($done$
      select our_row from (%s) our_rows where our_row ->> 'status' = 'done'
        and exists (select from countersign.tasks where id = (select countersign.latest_task(our_row ->> 'id'))
                    and state in ('pending', 'correcting', 'in_progress'))
        and not exists (select from countersign.stale_rows where row_id = our_row ->> 'id' and (failed or reopens is not null))
        and our_row ->> 'verification_status' in ('verified', 'pending_review') $done$, our_rows) using layout
    loop
      begin
        perform countersign.complete_task(
          countersign.latest_task(done ->> 'id'), coalesce(done ->> 'last_result', ''), done ->> 'agent_name');
      exception when object_not_in_prerequisite_state or data_exception or program_limit_exceeded then
        -- The worker leaves that row to an operator.
      end;
    end loop;
  end if;

  -- No marks were left before the first cut-over, so the import tells which rows the ledger knows to be finished.
  insert into countersign.stale_rows (row_id, reopens)
  select row_id, case
    when not is_first then null
    when exists (select from countersign.routines where id = row_id) then 'any'
    else (
      select case root.state when 'verified' then 'any' else 'unverified' end
      from countersign.events e join countersign.tasks root on root.id = e.task_id
      where e.task_id = row_id and e.type = 'imported' and e.data ->> 'status' in ('done', 'failed', 'cancelled') limit 1)
  end from (
    select coalesce(routine_id, root_id) from countersign.tasks t
    where not hidden and (state in ('pending', 'correcting', 'in_progress', 'pending_review')
      or import_id is not null and exists (select from countersign.events e where e.task_id = t.id and e.type <> 'imported'))
    union select id from countersign.routines where import_id is not null
  ) changed (row_id) where row_id ~ layout.id_pattern;
end $$;
