-- The whole job for agents that only speak Postgres: requests that a worker answers, and the cut-over of a task table.

---- Which task an id stands for

create index open_runs on countersign.tasks (routine_id)
  where routine_id is not null and state in ('pending', 'correcting', 'in_progress', 'pending_review');

-- The last task in a chain of corrections. For a routine: a run under way, else a ready one, an open one or the last.
create function countersign.latest_task(given text) returns text language sql stable
return coalesce(
  (select fix.id from countersign.tasks named join countersign.tasks fix using (root_id)
   where named.id = given order by fix.fix_number desc limit 1),
  (select id from countersign.tasks
   where routine_id = given and state in ('pending', 'correcting', 'in_progress', 'pending_review')
   order by state = 'in_progress' desc,
     (state <> 'pending_review' and attempts < max_attempts and stop_reason is null and redo_cause is null) desc,
     occurrence desc
   limit 1),
  (select id from countersign.tasks where routine_id = given order by occurrence desc, fix_number desc limit 1)
);

-- Any role may call this, since it shows nothing but an id.
create function countersign.current_task(id text) returns text
language sql stable security definer set search_path = pg_catalog, pg_temp
return coalesce(
  (select t.id from countersign.tasks t
   where t.id = (select countersign.latest_task(current_task.id))
     and t.state in ('pending', 'correcting', 'in_progress', 'pending_review')),
  id
);

create function countersign.current_task(id bigint) returns text language sql stable
return countersign.current_task(id::text);

---- Requests

-- A worker runs each request through the API's operation of that name, and stores the outcome here for an hour.
create table countersign.sql_requests (
  -- Random, because whoever knows it may read the outcome.
  id uuid primary key default gen_random_uuid(),
  position bigint generated always as identity,
  action text not null,
  actor text not null,
  task_id text,
  body jsonb not null,
  -- Made by a write to the task table. That write has been acknowledged, and nobody waits for the outcome.
  from_table boolean not null default false,
  at timestamptz not null default clock_timestamp(),
  due_at timestamptz not null default '-infinity',
  outcome jsonb,
  answered_at timestamptz,

  constraint answers_have_a_time check ((outcome is null) = (answered_at is null))
);

create index open_sql_requests on countersign.sql_requests (task_id, position) where outcome is null;

-- Raises as complete_task() does: the message starts with the API's code.
create function countersign.refuse(code text, message text) returns void language plpgsql as $$
begin
  raise using message = format('%s: %s', code, message), errcode = case code
    when 'invalid' then 'invalid_parameter_value'
    when 'too_large' then 'program_limit_exceeded'
    when 'not_found' then 'no_data_found'
    else 'object_not_in_prerequisite_state'
  end;
end $$;

-- It refuses only what cannot be stored or answered. The API's schemas and `transition` decide the rest.
create function countersign.queue_request(action text, actor text, task_id text, body jsonb, from_table boolean default false)
returns uuid language plpgsql as $$
declare
  request uuid;
begin
  if (actor ~ '^[[:alnum:]_][[:alnum:]_ .@:/-]{0,127}$') is not true then
    perform countersign.refuse('invalid', 'a name has letters, digits, spaces and . _ - @ : /, at most 128');
  elsif action not in ('next', 'create') and (length(task_id) between 1 and 150) is not true then
    perform countersign.refuse('invalid', 'the first argument is the id of a task');
  elsif jsonb_typeof(body) is distinct from 'object' then
    perform countersign.refuse('invalid', 'a task, or the options, must be a JSON object');
  elsif octet_length(body::text) > 2048 * 1024 then
    perform countersign.refuse('too_large', 'the request is over 2 MiB');
  end if;
  insert into countersign.sql_requests (action, actor, task_id, body, from_table)
  values (action, actor, task_id, body, from_table) returning id into request;
  return request;
end $$;

-- With `anycompatible`, one function and so one grant serves both text and integer ids. concat() makes the text,
-- because a cast could be the caller's own function, and would run with the definer's rights.
create function countersign.request_next(agent text, options jsonb default '{}') returns uuid
language sql security definer set search_path = pg_catalog, pg_temp
as $$ select countersign.queue_request('next', agent, null, options) $$;

create function countersign.request_claim(id anycompatible, agent text, options jsonb default '{}') returns uuid
language sql security definer set search_path = pg_catalog, pg_temp
as $$ select countersign.queue_request('claim', agent, concat(id), options) $$;

create function countersign.request_heartbeat(id anycompatible, agent text, claim_id text default null) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp
as $$ select countersign.queue_request('heartbeat', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('claim_id', claim_id))) $$;

create function countersign.request_block(id anycompatible, reason text, agent text, claim_id text default null) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select countersign.queue_request('block', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('reason', reason, 'claim_id', claim_id)))
$$;

create function countersign.request_fail(id anycompatible, reason text, agent text, claim_id text default null) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select countersign.queue_request('fail', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('reason', reason, 'claim_id', claim_id)))
$$;

create function countersign.request_create(task jsonb, author text) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp
as $$ select countersign.queue_request('create', author, null, task) $$;

---- Waiting

-- Sleeps between two looks, unless this transaction could never see what it waits for.
create function countersign.pause(since timestamptz) returns void language plpgsql as $$
begin
  if pg_current_xact_id_if_assigned() is not null then
    perform countersign.refuse('invalid', 'commit first, and then wait: no worker sees what this transaction has written');
  elsif current_setting('transaction_isolation') in ('repeatable read', 'serializable') then
    perform countersign.refuse('invalid', 'wait at the isolation level read committed: this transaction sees no later commit');
  end if;
  perform pg_sleep(case when clock_timestamp() < since + interval '5 seconds' then 0.05 else 0.5 end);
end $$;

-- Any role may call this, since it needs the request's random id.
create function countersign.wait_for_answer(request uuid, timeout interval default '90 seconds', label boolean default true)
returns table (id text, title text, description text, state text, claim_id text, briefing text, task jsonb)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  since timestamptz := clock_timestamp();
  outcome jsonb;
begin
  loop
    select r.outcome into outcome from countersign.sql_requests r where r.id = request;
    if not found then
      perform countersign.refuse('not_found', 'there is no such request. It was not committed, or was answered over an hour ago');
    end if;
    exit when outcome is not null;
    if (clock_timestamp() < since + timeout) is not true then
      perform countersign.refuse('unavailable', 'no answer yet. See that a worker is running, and wait for the same request again');
    end if;
    perform countersign.pause(since);
  end loop;

  if outcome ? 'refusal' then
    perform countersign.refuse(outcome #>> '{refusal,code}', outcome #>> '{refusal,message}');
  end if;
  task := nullif(outcome #> '{answer,task}', 'null');
  if task is null then return; end if;
  -- The root's id stays the right label through correction tasks.
  if label and task ? 'claim_id' then perform set_config('countersign.task', task ->> 'root_id', false); end if;
  return query select task ->> 'id', task ->> 'title', task ->> 'description', task ->> 'state', task ->> 'claim_id',
    outcome #>> '{answer,briefing}', task;
end $$;

create function countersign.require_latest_task(given text) returns text language plpgsql as $$
declare
  latest text := countersign.latest_task(given);
begin
  if latest is not null then return latest; end if;
  if exists (select from countersign.routines where id = given and deleted_at is null) then
    perform countersign.refuse('not_ready', format('the routine %s has not fired yet', given));
  end if;
  perform countersign.refuse('not_found', format('there is no task %s', left(given, 150)));
end $$;

-- Which of a task, its correction tasks or a routine's runs got the last "done". Runs can finish out of order.
create function countersign.last_submitted_task(given text) returns text language sql stable
return (
  with submitted as not materialized (
    select t.id, t.root_id, t.routine_id, t.occurrence, t.fix_number, coalesce(
      (select 'infinity'::timestamptz from countersign.inbox where task_id = t.id and agent is not null),
      (select at from countersign.submissions where (task_id, attempt) = (t.id, t.attempts))) as at
    from countersign.tasks t
  )
  select id from (
    select * from submitted where root_id = (select root_id from countersign.tasks where id = given) and at is not null
    union all (select * from submitted where routine_id = given and at is not null order by occurrence desc, fix_number desc limit 20)
  ) recent order by at desc, fix_number desc limit 1
);

create function countersign.wait_for_verdict(task_id anycompatible, timeout interval default '90 seconds')
returns table (id text, verification_status text, feedback jsonb, next_task text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  since timestamptz := clock_timestamp();
  given text := concat(task_id);
  submitted text := coalesce(countersign.last_submitted_task(given), countersign.require_latest_task(given));
  is_checking boolean;
begin
  loop
    -- One statement, so that the answer is from one moment.
    select shown.id, shown.verification_status, shown.feedback,
      case when turn.status in ('pending', 'in_progress') and last.attempts < last.max_attempts and last.stop_reason is null
        and not exists (select from unnest(last.depends_on) needed where countersign.verified_at(needed) is null) then last.id end,
      queued.id is not null or t.state = 'pending_review' and t.review ->> 'due_at' is not null
        and (t.verification is null or t.review ? 'waiting' or (t.review ->> 'due_at')::timestamptz < since + timeout)
    into id, verification_status, feedback, next_task, is_checking
    from countersign.tasks t
    join countersign.agent_tasks shown on shown.id = t.id
    left join countersign.inbox queued on queued.task_id = t.id and queued.agent is not null
    join countersign.tasks last on last.id = (select countersign.latest_task(submitted))
    join countersign.agent_tasks turn on turn.id = last.id
    where t.id = submitted;
    if not found then perform countersign.refuse('not_found', format('there is no task %s', given)); end if;
    exit when (is_checking and clock_timestamp() < since + timeout) is not true;
    perform countersign.pause(since);
  end loop;
  return next;
end $$;

create function countersign.feedback(id anycompatible) returns table (name text, expected text, observed text)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select failed.* from countersign.tasks t, jsonb_to_recordset(t.feedback) failed (name text, expected text, observed text)
  where t.id = (select countersign.require_latest_task(concat($1))) and not t.hidden
$$;

---- The cut-over: the agents' own table passes their writes on, and a worker keeps its rows up to date

-- How to read that table. The table itself is found by its trigger, so it may be renamed.
create table countersign.task_table (
  only_row boolean primary key default true check (only_row),
  -- From our name to the table's.
  columns jsonb not null,
  -- For `status` and `verification_status`, from each of the table's words to ours. The empty word stands for null.
  words jsonb not null,
  -- The ids that its id column can hold.
  id_pattern text not null
);

-- Rows that may be behind their tasks. An id may repeat, so that no insert waits for another transaction.
create table countersign.stale_rows (
  id bigint generated always as identity primary key,
  row_id text not null,
  due_at timestamptz not null default '-infinity',
  failed boolean not null default false
);

create index stale_rows_by_row on countersign.stale_rows (row_id);

create function countersign.mark_row_stale() returns trigger language plpgsql as $$
declare
  pattern text := (select id_pattern from countersign.task_table);
begin
  if pattern is null then return null; end if;
  insert into countersign.stale_rows (row_id)
  select row_id from (
    select coalesce(new.routine_id, new.root_id)
    union select coalesce(routine_id, root_id) from countersign.tasks
    where new.state = 'verified' and depends_on <> '{}'
      and depends_on && array(select fix.id from countersign.tasks fix where fix.root_id = new.root_id)
  ) changed (row_id) where row_id ~ pattern;
  return null;
end $$;

create trigger mark_row_stale after insert or update on countersign.tasks
  for each row when (not new.hidden) execute function countersign.mark_row_stale();

-- One more refusal for complete_task(), as in store/steps.ts: a claim made in the table holds from its commit.
create function countersign.protect_queued_claim() returns trigger language plpgsql as $$
begin
  perform countersign.refuse('already_claimed', format('%s is held by %s', task_id, actor)) from countersign.sql_requests
  where task_id = new.task_id and outcome is null and from_table and action = 'claim' and actor <> new.agent;
  return new;
end $$;

create trigger protect_queued_claim before insert on countersign.inbox
  for each row when (new.agent is not null) execute function countersign.protect_queued_claim();

-- Raises unless `agent` may work on the task. It tries complete_task() and undoes it, to keep one copy of those refusals.
create function countersign.require_workable(task_id text, agent text) returns void language plpgsql as $$
begin
  perform countersign.complete_task(task_id, '', agent);
  raise sqlstate 'CS001';
exception when sqlstate 'CS001' then
end $$;

-- A row of the table, with our names for its columns and statuses.
create function countersign.in_our_words(their_row jsonb, layout countersign.task_table) returns jsonb language sql immutable
return (
  select jsonb_object_agg(ours, coalesce(layout.words -> ours -> (their_row ->> theirs), their_row -> theirs))
  from jsonb_each_text(layout.columns) named (ours, theirs)
);

create function countersign.their_word(words jsonb, ours text) returns text language sql immutable
return (select key from jsonb_each_text(words) where value = ours order by key = ours, key collate "C" limit 1);

-- Why a write has no meaning as an agent's step, or null if it has one.
create function countersign.fault_of_write(was jsonb, written jsonb) returns text language sql immutable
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

create function countersign.pass_on_write() returns trigger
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
  if current_setting('countersign.updating_rows', true) = 'on' then return new; end if;
  if tg_op = 'INSERT' then
    perform countersign.refuse('forbidden', format('%s takes no new rows since its cut-over. Create the task with countersign.request_create()', tg_table_name));
  elsif tg_op <> 'UPDATE' then
    perform countersign.refuse('forbidden', format('%s keeps its rows since its cut-over. An operator can run: countersign task cancel', tg_table_name));
  end if;

  was := countersign.in_our_words(to_jsonb(old), layout);
  written := countersign.in_our_words(to_jsonb(new), layout);
  fault := countersign.fault_of_write(was, written);
  if fault is not null then
    perform countersign.refuse('forbidden', format('row %s of %s: %s', was ->> 'id', tg_table_name, fault));
  end if;
  agent := written ->> 'agent_name';
  status := written ->> 'status';
  if status = was ->> 'status' and status not in ('claimed', 'in_progress') then return new; end if;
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
  insert into countersign.stale_rows (row_id) values (was ->> 'id');
  return new;
end $$;

-- Matches the columns as the import does. `map` is the import's --map, whose pairs about criteria are ignored here.
create function countersign.layout_of(tasks regclass, map text) returns countersign.task_table language sql stable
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
create function countersign.fault_of_row(our_row jsonb, layout countersign.task_table) returns text language sql stable as $$
select case
  when not jsonb_path_query_array(layout.words, '$.status.*') ? coalesce(our_row ->> 'status', '')
    then format('has the status "%s". Add it to the map, in that exact spelling', our_row ->> 'status')
  when not jsonb_path_query_array(layout.words, '$.verification_status.*') ? coalesce(nullif(our_row ->> 'verification_status', ''), 'none')
    then format('has the verification status "%s". Add it to the map, in that exact spelling', our_row ->> 'verification_status')
  when exists (select from countersign.routines where id = our_row ->> 'id') then null
  when not exists (select from countersign.tasks where id = our_row ->> 'id') then 'has not been imported. Import it, or delete it'
  -- The worker would overwrite such a row. Once a task has been claimed here, its row is merely behind.
  else (
    select format('has gone from %s to %s since the import. Set it back, and repeat that write after the cut-over',
      imported.data ->> 'status', our_row ->> 'status')
    from countersign.events imported join countersign.agent_tasks shown on shown.id = imported.task_id
    where imported.task_id = our_row ->> 'id' and imported.type = 'imported'
      and our_row ->> 'status' not in (imported.data ->> 'status', shown.status, 'blocked') and shown.correction_task_id is null
      and not exists (select from countersign.events e where e.task_id = shown.id and e.type in ('claimed', 'cancelled')))
end $$;

create function countersign.cut_over(tasks regclass, map text default '') returns void
language plpgsql set row_security = off as $$
declare
  layout countersign.task_table := countersign.layout_of(tasks, map);
  blocked text := countersign.their_word(layout.words -> 'status', 'blocked');
  fault text;
  none_is_null boolean;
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
      select our_row, fault from %s t, countersign.in_our_words(to_jsonb(t.*), $1) our_row, countersign.fault_of_row(our_row, $1) fault
      where fault is not null limit 20) faults $find$, tasks) into fault using layout;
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
  insert into countersign.stale_rows (row_id)
  select row_id from (
    select coalesce(routine_id, root_id) from countersign.tasks t
    where not hidden and (state in ('pending', 'correcting', 'in_progress', 'pending_review')
      or import_id is not null and exists (select from countersign.events e where e.task_id = t.id and e.type <> 'imported'))
    union select id from countersign.routines where import_id is not null
  ) changed (row_id) where row_id ~ layout.id_pattern;
end $$;

revoke execute on function
  countersign.request_next, countersign.request_claim, countersign.request_heartbeat, countersign.request_block,
  countersign.request_fail, countersign.request_create, countersign.wait_for_verdict, countersign.feedback,
  countersign.pass_on_write, countersign.cut_over
from public;
