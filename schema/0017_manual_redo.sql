-- Why a task with "redo: manual" waits for an operator's retry, and what that and "allow_no_work" mean in SQL.

alter table countersign.tasks add column redo_cause text
  constraint known_redo_cause check (redo_cause in ('attempt_failed', 'lease_ended'));

-- One more refusal for complete_task(), as in core/rules/redo.ts. A lease can have run out before its workflow says so.
create function countersign.refuse_until_retry() returns trigger language plpgsql as $$
begin
  if exists (
    select from countersign.tasks t
    where t.id = new.task_id and t.redo = 'manual' and (
      t.redo_cause = 'attempt_failed'
      or (t.redo_cause = 'lease_ended' or (t.claim ->> 'expires_at')::timestamptz <= clock_timestamp())
        and t.claim ->> 'agent' is distinct from new.agent)
  ) then
    raise object_not_in_prerequisite_state using
      message = format('not_ready: %s has redo: manual, and waits for an operator''s retry', new.task_id);
  end if;
  return new;
end $$;

create trigger refuse_until_retry before insert on countersign.inbox
  for each row when (new.agent is not null) execute function countersign.refuse_until_retry();

create or replace function countersign.marks_of(t countersign.tasks) returns text[] language sql immutable
return case when t.state = 'cancelled' then '{}' else array_remove(array[
  case when t.agent is null then 'no_agent' end,
  case
    when t.criteria = '[]' then 'no_criteria'
    when countersign.reads_only_result(t.criteria) then 'only_own_words'
  end,
  case when t.state = 'verified' and t.verification @> '{"heuristic": true}' then 'heuristic_passes' end,
  case when t.baseline @> '{"passed_before_work": true}' and not t.allow_no_work then 'passed_before_work' end,
  case when t.verification @> '{"folder_chosen_by_agent": true}' then 'folder_chosen_by_agent' end
], null) end;

-- An agent in SQL takes "pending" or "correcting" as its turn, so a task that waits for a retry shows as neither.
create or replace view countersign.agent_tasks as
select
  t.id,
  t.title,
  t.description,
  t.agent as agent_name,
  case
    when queued.id is not null or t.state in ('pending_review', 'verified', 'rejected') then 'done'
    when t.redo_cause is not null then 'blocked'
    when t.state = 'correcting' then 'pending'
    else t.state
  end as status,
  case
    when queued.id is not null or t.redo_cause is not null and t.state = 'correcting' then 'pending_review'
    when t.state in ('pending_review', 'verified', 'rejected', 'correcting') then t.state
    when t.state = 'in_progress' and t.attempts > 0 then 'correcting'
    else 'none'
  end as verification_status,
  (
    select coalesce(jsonb_agg(criterion - 'traits' order by number), '[]')
    from jsonb_array_elements(t.criteria) with ordinality given (criterion, number)
  ) as acceptance_criteria,
  s.result as last_result,
  t.state,
  t.attempts,
  t.max_attempts,
  t.feedback,
  t.depends_on,
  t.root_id,
  t.correction_task_id,
  t.routine_id,
  t.import_id is not null as imported,
  t.metadata,
  t.created_at,
  t.started_at,
  t.updated_at,
  t.params,
  coalesce(t.date, to_char(t.created_at at time zone 'UTC', 'YYYY-MM-DD')) as date
from countersign.tasks t
left join countersign.submissions s on (s.task_id, s.attempt) = (t.id, t.attempts)
-- Until a worker takes a completion that was made in SQL, its agent would read the previous attempt's verdict.
left join countersign.inbox queued
  on queued.task_id = t.id and queued.agent is not null and t.state in ('pending', 'in_progress', 'correcting')
where not t.hidden;
