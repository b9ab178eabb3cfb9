-- A worker that takes an inbox row moves this on, so that other workers leave the row alone meanwhile.
alter table countersign.inbox add column due_at timestamptz not null default '-infinity';

-- When a task was verified, itself or through a correction task. A dependency on it is met once this is not null.
create function countersign.verified_at(task_id text) returns timestamptz
language sql stable
return (
  select max(fix.updated_at) from countersign.tasks named join countersign.tasks fix using (root_id)
  where named.id = task_id and fix.state = 'verified'
);

-- It raises wherever `transition` would refuse, so that the agent's work rolls back with it. A test keeps the two equal.
create or replace function countersign.complete_task(id text, result text, agent text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  task countersign.tasks;
  holder text;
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

  refusal := case
    when task.state not in ('pending', 'in_progress', 'correcting') then format('wrong_state: %s is %s', task.id, task.state)
    when task.attempts >= task.max_attempts then format('wrong_state: %s has no attempt left', task.id)
    when task.stop_reason is not null then format('not_ready: %s is blocked', task.id)
    when unmet is not null then format('not_ready: %s waits for %s', task.id, unmet)
    when holder <> agent then format('already_claimed: %s is held by %s', task.id, holder)
    when holder is null and task.assignee <> agent then format('forbidden: %s is assigned to %s', task.id, task.assignee)
  end;
  if refusal is null then
    insert into countersign.inbox (task_id, agent, result) values (task.id, agent, result) on conflict do nothing;
    if found then return; end if;
    refusal := format('wrong_state: %s has been completed already; wait for its verdict', task.id);
  end if;
  raise object_not_in_prerequisite_state using message = refusal;
end $$;
