-- Each stored criterion holds its "traits", which say how to treat it. One that 0.2.0 or earlier stored has none, and
-- falls back to the twelve first types, as in core/task/old-traits.ts. A new type never needs a change here.

create function countersign.needs_baseline(criteria jsonb) returns boolean language sql immutable
return criteria @? '$[*] ? (exists(@.traits.baseline) || !exists(@.traits) && (
  @.type == "junit" || @.type == "sql_unchanged" || @.type == "files_unchanged"
  || @.type == "sql_count" && @.delta == true || @.type == "file_exists" && @.fresh == true))';

create function countersign.needs_workspace(criteria jsonb) returns boolean language sql immutable
return criteria @? '$[*] ? (exists(@.traits.needs_workspace) || !exists(@.traits) && (
  @.type == "file_exists" || @.type == "files_unchanged" || @.type == "command" || @.type == "junit"
  || @.type == "json_schema" && exists(@.path) || @.type == "llm_eval" && exists(@.evidence.files[*])))';

-- True of all the criteria, where the two above ask about any.
create function countersign.reads_only_result(criteria jsonb) returns boolean language sql immutable
return not criteria @? '$[*] ? (!(exists(@.traits.reads_only_result) || !exists(@.traits) && (
  @.type == "result_contains" || @.type == "no_error" || @.type == "json_schema" && !exists(@.path))))';

create or replace function countersign.require_baseline() returns trigger language plpgsql as $$
begin
  if exists (
    select from countersign.tasks t
    where t.id = new.task_id and t.started_at is null and t.state in ('pending', 'correcting')
      and countersign.needs_baseline(t.criteria)
  ) then
    raise object_not_in_prerequisite_state using
      message = format('claim_required: %s compares with how things were before the work', new.task_id),
      hint = 'Claim it first, with: countersign task claim';
  end if;
  return new;
end $$;

create or replace function countersign.marks_of(t countersign.tasks) returns text[] language sql immutable
return case when t.state = 'cancelled' then '{}' else array_remove(array[
  case when t.agent is null then 'no_agent' end,
  case
    when t.criteria = '[]' then 'no_criteria'
    when countersign.reads_only_result(t.criteria) then 'only_own_words'
  end,
  case when t.state = 'verified' and t.verification @> '{"heuristic": true}' then 'heuristic_passes' end,
  case when t.baseline @> '{"passed_before_work": true}' then 'passed_before_work' end,
  case when t.verification @> '{"folder_chosen_by_agent": true}' then 'folder_chosen_by_agent' end
], null) end;

-- The view shows criteria as their authors wrote them.
create or replace view countersign.agent_tasks as
select
  t.id,
  t.title,
  t.description,
  t.agent as agent_name,
  case
    when queued.id is not null or t.state in ('pending_review', 'verified', 'rejected') then 'done'
    when t.state = 'correcting' then 'pending'
    else t.state
  end as status,
  case
    when queued.id is not null then 'pending_review'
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
  t.updated_at
from countersign.tasks t
left join countersign.submissions s on (s.task_id, s.attempt) = (t.id, t.attempts)
-- Until a worker takes a completion that was made in SQL, its agent would read the previous attempt's verdict.
left join countersign.inbox queued
  on queued.task_id = t.id and queued.agent is not null and t.state in ('pending', 'in_progress', 'correcting')
where not t.hidden;

-- The types that a worker can check, for `doctor`. Null for a worker of an earlier version.
alter table countersign.workers add column criterion_types text[];
