-- Redaction: the one change that the ledger allows to its past. It removes texts, and nothing else.

-- Set once a final task has lost its terms too: the title, the description and the criteria.
alter table countersign.tasks add column redacted_at timestamptz;
alter table countersign.submissions add column redacted boolean not null default false;

---- What is left of a value

-- Keeps numbers, flags and the listed strings. So a text in a field that a later version adds is removed as well.
create function countersign.without_texts(given jsonb) returns jsonb language plpgsql immutable strict as $$
begin
  return case jsonb_typeof(given)
    when 'string' then '"[redacted]"'
    when 'array' then (
      select coalesce(jsonb_agg(countersign.without_texts(item) order by number), '[]')
      from jsonb_array_elements(given) with ordinality items (item, number))
    when 'object' then (
      select coalesce(jsonb_object_agg(key, case
        when key in ('warnings', 'snapshots', 'reasons') then '[]'
        when key ~ '(^|_)(at|by|status|until)$'
          or key in ('type', 'verdict', 'code', 'model', 'head', 'tree', 'commit', 'task_id', 'corrects', 'agent', 'from', 'to')
          then value
        else countersign.without_texts(value)
      end), '{}')
      -- These can have a user's own keys.
      from jsonb_each(given - '{spec,before,after,changes,diff,uncommitted}'::text[]))
    else given
  end;
end $$;

-- Keeps what the audit and the gate ask of criteria, so that their answers stay the same.
create function countersign.redacted_criteria(criteria jsonb) returns jsonb language sql immutable
return (
  select coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
    'type', criterion -> 'type',
    'critical', criterion -> 'critical',
    'traits', jsonb_build_object(
      'expected', '[redacted]',
      'reads_only_result', nullif(own_words, false),
      'looks_at_nothing', nullif(not own_words and countersign.looks_at_nothing(jsonb_build_array(criterion)), false))
  )) order by number), '[]')
  from jsonb_array_elements(criteria) with ordinality given (criterion, number),
    countersign.reads_only_result(jsonb_build_array(criterion)) own_words
);

create function countersign.redacted(old countersign.events) returns countersign.events language plpgsql immutable as $$
begin
  if old.type in ('redacted', 'history_deleted') then return old; end if;
  -- These summaries have only names, ids and times.
  if old.type not in ('created', 'imported', 'claimed', 'resumed', 'submitted', 'review_started', 'approval_requested',
    'correction_created', 'lease_ended', 'claim_overdue', 'overdue', 'wait_ended', 'superseded', 'escalated') then
    old.summary := format('%s: [redacted]', coalesce(old.data ->> 'verdict', replace(initcap(left(old.type, 1)) || substr(old.type, 2), '_', ' ')));
  end if;
  old.data := countersign.without_texts(old.data) || case
    when old.type in ('escalated', 'escalation_closed') then jsonb_build_object('reason', old.data -> 'reason') else '{}'
  end;
  return old;
end $$;

create function countersign.redacted(old countersign.submissions) returns countersign.submissions language plpgsql immutable as $$
begin
  old.result := '[redacted]';
  old.redacted := true;
  return old;
end $$;

create function countersign.redacted(old countersign.verifications) returns countersign.verifications language plpgsql immutable as $$
begin
  old.checks := countersign.without_texts(old.checks);
  old.git := countersign.without_texts(old.git);
  if old.reason is not null then old.reason := '[redacted]'; end if;
  if old.folder is not null then old.folder := '[redacted]'; end if;
  return old;
end $$;

---- The guards

create function countersign.is_redacting() returns boolean language sql stable
return current_setting('countersign.redacting', true) is not distinct from 'on';

-- Even while redacting, a row can become only its redacted form, and only after an event has said who did it and why.
create function countersign.guard_redaction() returns trigger language plpgsql as $$
begin
  if new is distinct from countersign.redacted(old)
    or not exists (select from countersign.events where task_id = old.task_id and type = 'redacted') then
    raise check_violation using message = format('countersign.%s is append-only, apart from a recorded redaction', tg_table_name);
  end if;
  return new;
end $$;

do $$
declare
  name text;
begin
  foreach name in array array['events', 'submissions', 'verifications'] loop
    execute format('
      drop trigger append_only on countersign.%1$I;
      create trigger append_only before delete or truncate on countersign.%1$I
        for each statement execute function countersign.refuse_rewrite();
      create trigger no_update before update on countersign.%1$I
        for each statement when (not countersign.is_redacting()) execute function countersign.refuse_rewrite();
      create trigger only_redaction before update on countersign.%1$I
        for each row execute function countersign.guard_redaction()', name);
  end loop;
end $$;

drop trigger append_only on countersign.snapshots;
create trigger append_only before update or truncate on countersign.snapshots
  for each statement execute function countersign.refuse_rewrite();
create trigger no_delete before delete on countersign.snapshots
  for each statement when (not countersign.is_redacting()) execute function countersign.refuse_rewrite();

-- The usual guard would ask for a new verdict on the redacted criteria. This one lets no outcome change at all.
create function countersign.guard_redacted_task() returns trigger language plpgsql as $$
begin
  if tg_op = 'INSERT' or old.state not in ('verified', 'rejected', 'failed', 'cancelled')
    or (new.state, new.attempts, new.criteria_revision, new.contributors) <> (old.state, old.attempts, old.criteria_revision, old.contributors)
    or new.criteria <> countersign.redacted_criteria(old.criteria)
    or new.verification is distinct from countersign.without_texts(old.verification) then
    raise check_violation using message = format('only a final task can be redacted, and %s has to keep its outcome', new.id);
  end if;
  return new;
end $$;

drop trigger guard on countersign.tasks;
create trigger guard before insert or update on countersign.tasks
  for each row when (new.redacted_at is null) execute function countersign.guard_task();
create trigger guard_redacted before insert or update on countersign.tasks
  for each row when (new.redacted_at is not null) execute function countersign.guard_redacted_task();

-- A redacted submission needs no vector, so deleting its vector leaves none missing.
drop trigger doubt on countersign.embeddings;
create trigger doubt after delete or truncate on countersign.embeddings
  for each statement when (not countersign.is_redacting()) execute function countersign.doubt_embeddings();

---- Finding the copies

-- The tasks that a stored outcome is about. Earlier versions stored a dry run without its task, which is listed as "".
create function countersign.tasks_named_in(outcome jsonb) returns jsonb language sql immutable
return jsonb_path_query_array(outcome, '$.task_id')
  || jsonb_path_query_array(outcome, '$.answer.id')
  || jsonb_path_query_array(outcome, '$.answer.task_id')
  || jsonb_path_query_array(outcome, '$.answer.task.id')
  || jsonb_path_query_array(outcome, '$.answer.items[*] ? (exists(@.outcome) || exists(@.differences)).id')
  || jsonb_path_query_array(outcome, 'strict $.answer.items.**.task_id', silent => true)
  || case when outcome @? '$.answer ? (exists(@.checks) && !exists(@.task_id))' then '[""]' else '[]' end::jsonb;

create index requests_by_task on countersign.requests using gin (countersign.tasks_named_in(outcome));
create index tasks_by_snapshot on countersign.tasks using gin ((baseline -> 'snapshots')) where baseline is not null;
create index redacted_submissions on countersign.submissions (task_id) where redacted;
create index embeddings_by_task on countersign.embeddings (task_id);
create index unredacted_work on countersign.tasks (updated_at)
  where state in ('verified', 'rejected', 'failed', 'cancelled') and correction_task_id is null and redacted_at is null and not hidden;

-- Asks the worker to remove the texts from a row of the agents' task table, too.
alter table countersign.stale_rows add column redacts boolean not null default false;

-- The tasks whose histories Temporal may still have. A row stays until Temporal lists none of them.
create table countersign.history_deletions (
  id bigint generated always as identity primary key,
  task_id text not null references countersign.tasks,
  at timestamptz not null default clock_timestamp(),
  -- With "holds_for": the time in which runs of the shared rechecks workflow may have looked at the task.
  rechecked_from timestamptz,
  rechecked_until timestamptz,
  -- When Temporal first accepted every deletion.
  asked_at timestamptz,
  due_at timestamptz not null default '-infinity'
);

create index due_history_deletions on countersign.history_deletions (due_at);
