-- The whole job for agents that only speak Postgres: "done", requests that a worker answers, and waiting for both.

-- Raises as complete_task() does: the message starts with the API's code.
create or replace function countersign.refuse(code text, message text) returns void language plpgsql as $$
begin
  raise using message = format('%s: %s', code, message), errcode = case code
    when 'invalid' then 'invalid_parameter_value'
    when 'too_large' then 'program_limit_exceeded'
    when 'not_found' then 'no_data_found'
    else 'object_not_in_prerequisite_state'
  end;
end $$;

---- Which task an id stands for

-- Any role may call this, since it shows nothing but an id.
create or replace function countersign.current_task(id text) returns text
language sql stable security definer set search_path = pg_catalog, pg_temp
return coalesce(
  (select t.id from countersign.tasks t
   where t.id = (select countersign.latest_task(current_task.id))
     and t.state in ('pending', 'correcting', 'in_progress', 'pending_review')),
  id
);

create or replace function countersign.current_task(id bigint) returns text language sql stable
return countersign.current_task(id::text);

create or replace function countersign.require_latest_task(given text) returns text language plpgsql as $$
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
create or replace function countersign.last_submitted_task(given text) returns text language sql stable
return (
  with submitted as not materialized (
    select t.id, t.root_id, t.routine_id, t.occurrence, t.fix_number, coalesce(
      (select 'infinity'::timestamptz from countersign.jobs where kind = 'sql_completion' and key = t.id),
      (select at from countersign.submissions where (task_id, attempt) = (t.id, t.attempts))) as at
    from countersign.tasks t
  )
  select id from (
    select * from submitted where root_id = (select root_id from countersign.tasks where id = given) and at is not null
    union all (select * from submitted where routine_id = given and at is not null order by occurrence desc, fix_number desc limit 20)
  ) recent order by at desc, fix_number desc limit 1
);

---- Saying "done"

-- It raises wherever `transition` would refuse, so that the agent's work rolls back with it. A test keeps the two equal.
create or replace function countersign.complete_task(id text, result text, agent text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  task countersign.tasks;
  holder text;
  table_claimant text;
  unmet text;
  refusal text;
begin
  if id is null or result is null or agent is null then
    raise null_value_not_allowed using message = 'invalid: complete_task() needs an id, a result and an agent';
  end if;
  if agent !~ '^[[:alnum:]_][[:alnum:]_ .@:/-]{0,127}$' then
    raise invalid_parameter_value using message = 'invalid: the third argument is the agent''s name',
      hint = 'A name has letters, digits, spaces and . _ - @ : /, at most 128.';
  end if;
  if octet_length(result) > 256 * 1024 then
    raise program_limit_exceeded using message = 'too_large: the result is over 256 KiB';
  end if;

  select * into task from countersign.tasks t
  where t.id = (select countersign.resolve_task_id(complete_task.id, complete_task.agent, null)) for no key update;
  if not found then
    if exists (select from countersign.routines r where r.id = complete_task.id and deleted_at is null) then
      raise object_not_in_prerequisite_state using message = format('not_ready: the routine %s has not fired yet', id),
        hint = 'An operator can fire it now, with: countersign routine trigger';
    end if;
    raise no_data_found using message = format('not_found: there is no task %s', id);
  end if;

  if (task.claim ->> 'expires_at')::timestamptz > clock_timestamp() then
    holder := task.claim ->> 'agent';
  end if;
  select string_agg(needed, ', ') into unmet from unnest(task.depends_on) needed
  where countersign.verified_at(needed) is null;

  -- As in store/steps.ts, a claim made in the task table holds from its commit.
  select actor into table_claimant from countersign.sql_requests r
  where r.task_id = task.id and outcome is null and from_table and action = 'claim' and actor <> complete_task.agent limit 1;

  refusal := case
    when task.state not in ('pending', 'in_progress', 'correcting') then format('wrong_state: %s is %s', task.id, task.state)
    when task.attempts >= task.max_attempts then format('wrong_state: %s has no attempt left', task.id)
    when task.stop_reason is not null then format('not_ready: %s is blocked', task.id)
    when unmet is not null then format('not_ready: %s waits for %s', task.id, unmet)
    when holder <> agent then format('already_claimed: %s is held by %s', task.id, holder)
    when holder is null and task.assignee <> agent then format('forbidden: %s is assigned to %s', task.id, task.assignee)
    when table_claimant is not null then format('already_claimed: %s is held by %s', task.id, table_claimant)
    -- As in core/rules/redo.ts. A lease can have run out before its workflow says so.
    when task.redo = 'manual' and (task.redo_cause = 'attempt_failed'
      or (task.redo_cause = 'lease_ended' or (task.claim ->> 'expires_at')::timestamptz <= clock_timestamp())
        and task.claim ->> 'agent' is distinct from agent)
      then format('not_ready: %s has redo: manual, and waits for an operator''s retry', task.id)
  end;
  if refusal is null then
    -- The first claim records the baseline and the base commit.
    if task.started_at is null and task.state <> 'in_progress' and (task.commit or countersign.needs_baseline(task.criteria)) then
      raise object_not_in_prerequisite_state using
        message = format('claim_required: %s compares with how things were before the work', task.id),
        hint = 'Claim it first, with: countersign task claim';
    end if;
    insert into countersign.jobs (kind, key, payload)
    values ('sql_completion', task.id, jsonb_build_object('task_id', task.id, 'agent', agent, 'result', result))
    on conflict do nothing;
    if found then return; end if;
    refusal := format('wrong_state: %s has been completed already; wait for its verdict', task.id);
  end if;
  raise object_not_in_prerequisite_state using message = refusal;
end $$;

-- This one runs with its caller's rights, so one grant covers both.
create or replace function countersign.complete_task(id bigint, result text, agent text) returns void
language sql
return countersign.complete_task(id::text, result, agent);

revoke execute on function countersign.complete_task(text, text, text) from public;

---- Requests

-- It refuses only what cannot be stored or answered. The API's schemas and `transition` decide the rest.
create or replace function countersign.queue_request(action text, actor text, task_id text, body jsonb, from_table boolean default false)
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
  -- The requests about one task are answered in order.
  insert into countersign.jobs (kind, queue, payload)
  values ('sql_request', 'sql_request:' || task_id, jsonb_build_object('request_id', request));
  return request;
end $$;

-- With `anycompatible`, one function and so one grant serves both text and integer ids. concat() makes the text,
-- because a cast could be the caller's own function, and would run with the definer's rights.
create or replace function countersign.request_next(agent text, options jsonb default '{}') returns uuid
language sql security definer set search_path = pg_catalog, pg_temp
as $$ select countersign.queue_request('next', agent, null, options) $$;

create or replace function countersign.request_claim(id anycompatible, agent text, options jsonb default '{}') returns uuid
language sql security definer set search_path = pg_catalog, pg_temp
as $$ select countersign.queue_request('claim', agent, concat(id), options) $$;

create or replace function countersign.request_heartbeat(id anycompatible, agent text, claim_id text default null) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp
as $$ select countersign.queue_request('heartbeat', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('claim_id', claim_id))) $$;

create or replace function countersign.request_block(id anycompatible, reason text, agent text, claim_id text default null) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select countersign.queue_request('block', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('reason', reason, 'claim_id', claim_id)))
$$;

create or replace function countersign.request_fail(id anycompatible, reason text, agent text, claim_id text default null) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select countersign.queue_request('fail', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('reason', reason, 'claim_id', claim_id)))
$$;

create or replace function countersign.request_create(task jsonb, author text) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp
as $$ select countersign.queue_request('create', author, null, task) $$;

revoke execute on function
  countersign.request_next, countersign.request_claim, countersign.request_heartbeat, countersign.request_block,
  countersign.request_fail, countersign.request_create
from public;

---- Waiting

-- Sleeps between two looks, unless this transaction could never see what it waits for.
create or replace function countersign.pause(since timestamptz) returns void language plpgsql as $$
begin
  if pg_current_xact_id_if_assigned() is not null then
    perform countersign.refuse('invalid', 'commit first, and then wait: no worker sees what this transaction has written');
  elsif current_setting('transaction_isolation') in ('repeatable read', 'serializable') then
    perform countersign.refuse('invalid', 'wait at the isolation level read committed: this transaction sees no later commit');
  end if;
  perform pg_sleep(case when clock_timestamp() < since + interval '5 seconds' then 0.05 else 0.5 end);
end $$;

-- Any role may call this, since it needs the request's random id.
create or replace function countersign.wait_for_answer(request uuid, timeout interval default '90 seconds', label boolean default true)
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

create or replace function countersign.wait_for_verdict(task_id anycompatible, timeout interval default '90 seconds')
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
    select shown.id, shown.verification_status, shown.feedback || shown.questions,
      case when turn.status in ('pending', 'in_progress') and last.attempts < last.max_attempts and last.stop_reason is null
        and not exists (select from unnest(last.depends_on) needed where countersign.verified_at(needed) is null) then last.id end,
      queued.id is not null or t.state = 'pending_review' and t.review ->> 'due_at' is not null
        and (t.verification is null or t.review ? 'waiting' or (t.review ->> 'due_at')::timestamptz < since + timeout)
    into id, verification_status, feedback, next_task, is_checking
    from countersign.tasks t
    join countersign.agent_tasks shown on shown.id = t.id
    left join countersign.jobs queued on queued.kind = 'sql_completion' and queued.key = t.id
    join countersign.tasks last on last.id = (select countersign.latest_task(submitted))
    join countersign.agent_tasks turn on turn.id = last.id
    where t.id = submitted;
    if not found then perform countersign.refuse('not_found', format('there is no task %s', given)); end if;
    exit when (is_checking and clock_timestamp() < since + timeout) is not true;
    perform countersign.pause(since);
  end loop;
  return next;
end $$;

create or replace function countersign.feedback(id anycompatible) returns table (name text, expected text, observed text)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select told.name, told.expected, told.observed || coalesce('. Nothing failed, and a person is asked: ' || question, '')
  from countersign.agent_tasks t,
    jsonb_to_recordset(t.feedback || t.questions) told (name text, expected text, observed text, question text)
  where t.id = (select countersign.require_latest_task(concat($1)))
$$;

revoke execute on function countersign.wait_for_verdict, countersign.feedback from public;
