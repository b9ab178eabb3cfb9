-- The cut-over: the agents' own table passes their writes on, and a worker keeps its rows up to date.

---- Reading a row

-- A row of the table, with our names for its columns and statuses.
create or replace function countersign.in_our_words(their_row jsonb, layout countersign.task_table) returns jsonb language sql immutable
return (
  select jsonb_object_agg(ours, coalesce(layout.words -> ours -> (their_row ->> theirs), their_row -> theirs))
  from jsonb_each_text(layout.columns) named (ours, theirs)
);

create or replace function countersign.their_word(words jsonb, ours text) returns text language sql immutable
return (select key from jsonb_each_text(words) where value = ours order by key = ours, key collate "C" limit 1);

-- SQL for the mapped columns of `their_row`, as jsonb. Other columns stay unread, since converting one can fail.
create or replace function countersign.mapped_cells(tasks regclass, columns jsonb, their_row text, with_generated boolean) returns text
language sql stable
return (
  select format('jsonb_build_object(%s)', string_agg(format('%L, %s.%1$I', attname, their_row), ', '))
  from pg_attribute
  where attrelid = tasks and attname in (select value from jsonb_each_text(columns)) and (with_generated or attgenerated = '')
);

---- Keeping the rows up to date

-- A row may have many jobs, so that no insert waits for another transaction. The worker reopens a finished row only
-- if `reopens` shows that the ledger knew of that finish, which a restored ledger does not. It is 'any', or
-- 'unverified' for every finished row but a verified one, or null.
create or replace function countersign.queue_row_update(row_id text, reopens text) returns void language plpgsql as $$
begin
  insert into countersign.jobs (kind, payload) values ('update_table_row', jsonb_build_object('row_id', row_id, 'reopens', reopens));
end $$;

create or replace function countersign.mark_row_stale() returns trigger language plpgsql as $$
declare
  pattern text := (select id_pattern from countersign.task_table);
begin
  if pattern is null then return null; end if;
  perform countersign.queue_row_update(row_id, reopens) from (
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

create or replace trigger mark_row_stale after insert or update on countersign.tasks
  for each row when (not new.hidden) execute function countersign.mark_row_stale();

-- For operators: the rows that have yet to be written, and whether the last try was refused.
create or replace view countersign.stale_rows as
select payload ->> 'row_id' as row_id, last_error is not null as failed from countersign.jobs where kind = 'update_table_row';

-- How an operator asks for a finished row to follow its task again.
create or replace function countersign.reopen_row(id anycompatible) returns void language plpgsql as $$
begin
  perform countersign.require_latest_task(concat(id));
  perform countersign.queue_row_update(concat(id), 'any');
end $$;

---- Agents' writes

-- Raises unless `agent` may work on the task. It tries complete_task() and undoes it, to keep one copy of those refusals.
create or replace function countersign.require_workable(task_id text, agent text) returns void language plpgsql as $$
begin
  perform countersign.complete_task(task_id, '', agent);
  raise sqlstate 'CS001';
exception when sqlstate 'CS001' then
end $$;

-- Why a write has no meaning as an agent's step, or null if it has one.
create or replace function countersign.fault_of_write(was jsonb, written jsonb) returns text language sql immutable
return (
  select case
    when terms is not null then format('%s cannot be changed here. An operator can run: countersign task amend', terms)
    when 'verification_status' = any (changed)
      and (before = after or coalesce(written ->> 'verification_status', '') not in ('', 'none', 'pending_review'))
      then 'only Countersign gives a verdict. An operator can run: countersign task approve, or reject'
    when before = after and before not in ('claimed', 'in_progress') and 'agent_name' = any (changed)
      then 'it cannot be reassigned here. An operator can run: countersign task reassign'
    when before = after and before = 'done' and 'last_result' = any (changed) then 'it is done, so its result cannot change'
    when before = after then null
    when before = 'blocked' and after in ('claimed', 'in_progress')
      then 'it waits for a dependency, an operator, its routine, or a first claim by countersign.request_claim() to take its baseline'
    when (after = 'done' or after in ('claimed', 'in_progress', 'failed', 'blocked') and before in ('pending', 'claimed', 'in_progress')) is not true
      then format('it cannot go from %s to %s here. An operator can run: countersign task retry, reopen or cancel', before, after)
    when written ->> 'agent_name' is null then 'the write has to set the name of the agent'
  end
  from (select was ->> 'status', written ->> 'status') statuses (before, after), (
    select array_agg(key), string_agg(key, ', ')
      filter (where key not in ('status', 'verification_status', 'agent_name', 'last_result', 'updated_at'))
    from jsonb_each(written) where value <> was -> key
  ) difference (changed, terms)
);

-- An update that moves a row to another partition goes on as a delete and an insert. This lets those two pass.
create or replace function countersign.allow_move(part oid, their_row anyelement) returns void language plpgsql as $$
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
  perform countersign.queue_row_update(was ->> 'id', 'unverified');
  perform countersign.allow_move(tg_relid, new);
  return new;
end $$;

---- The cut-over

-- Matches the columns as the import does. `map` is the import's --map, whose pairs about criteria are ignored here.
create or replace function countersign.layout_of(tasks regclass, map text) returns countersign.task_table language sql stable
begin atomic
  with pairs as (
    select btrim(split_part(pair, '=', 1)) as theirs, lower(btrim(split_part(pair, '=', 2))) as ours from string_to_table(map, ',') pair
  ), columns as (
    select distinct on (ours) * from (
      select coalesce(pairs.ours, regexp_replace(plain, '^(cron_(schedule|expression|expr|string|spec)|(schedule|recurrence|recurring)_cron)$', 'cron')) as ours,
        attname as theirs, atttypid as type, pairs.ours is not null as is_mapped
      from pg_attribute
      cross join lower(regexp_replace(regexp_replace(attname, '([a-z])([A-Z])', '\1_\2', 'g'), '[\s-]+', '_', 'g')) plain
      left join pairs on lower(pairs.theirs) in (lower(attname), plain)
        and pairs.ours not in ('pending', 'claimed', 'in_progress', 'done', 'failed', 'cancelled', 'blocked', 'none', 'pending_review', 'verified', 'correcting', 'rejected')
      where attrelid = tasks and attnum > 0 and not attisdropped
    ) named
    where ours in ('id', 'title', 'description', 'agent_name', 'status', 'verification_status', 'acceptance_criteria', 'last_result',
      'updated_at', 'cron', 'every', 'time_zone', 'depends_on', 'workspace', 'runner', 'max_attempts', 'lease', 'params')
    order by ours, is_mapped desc
  ), words as (
    select name, jsonb_object(known, known) || coalesce((select jsonb_object_agg(theirs, ours) from pairs where ours = any (known)), '{}') as meanings
    from (values
      ('status', array['pending', 'claimed', 'in_progress', 'done', 'failed', 'cancelled', 'blocked']),
      ('verification_status', array['none', 'pending_review', 'verified', 'correcting', 'rejected'])) kinds (name, known)
  )
  select true, (select jsonb_object_agg(ours, theirs) from columns), (select jsonb_object_agg(name, meanings) from words), (
    select case
      when type in ('smallint'::regtype, 'integer'::regtype, 'bigint'::regtype, 'numeric'::regtype) then '^(0|-?[1-9][0-9]*)$'
      when type = 'uuid'::regtype then '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
      else '.'
    end from columns where ours = 'id');
end;

-- Why a row of the table stands in the way of the cut-over, or null.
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
        and not exists (select from countersign.jobs where kind = 'update_table_row' and payload ->> 'row_id' = our_row ->> 'id'
                        and (last_error is not null or payload ->> 'reopens' is not null))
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

  -- No jobs were queued before the first cut-over, so the import tells which rows the ledger knows to be finished.
  perform countersign.queue_row_update(row_id, case
    when not is_first then null
    when exists (select from countersign.routines where id = row_id) then 'any'
    else (
      select case root.state when 'verified' then 'any' else 'unverified' end
      from countersign.events e join countersign.tasks root on root.id = e.task_id
      where e.task_id = row_id and e.type = 'imported' and e.data ->> 'status' in ('done', 'failed', 'cancelled') limit 1)
  end) from (
    select coalesce(routine_id, root_id) from countersign.tasks t
    where not hidden and (state in ('pending', 'correcting', 'in_progress', 'pending_review')
      or import_id is not null and exists (select from countersign.events e where e.task_id = t.id and e.type <> 'imported'))
    union select id from countersign.routines where import_id is not null
  ) changed (row_id) where row_id ~ layout.id_pattern;
end $$;

revoke execute on function countersign.reopen_row, countersign.pass_on_write, countersign.cut_over from public;
