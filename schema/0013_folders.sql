-- Which folder a verdict is about, and whether the agent chose that folder.

alter table countersign.tasks add column workspace_from_claim boolean not null default false;

-- For work that can still go on: a workspace that neither the author nor an operator gave came from the claim.
update countersign.tasks t set workspace_from_claim = true
where workspace is not null and state not in ('verified', 'cancelled') and correction_task_id is null and not exists (
  select from countersign.tasks fix join countersign.events e on e.task_id = fix.id
  where fix.root_id = t.root_id and case e.type
    when 'created' then e.data #>> '{spec,workspace}' is not null
    when 'amended' then e.data #> '{after,workspace}' <> e.data #> '{before,workspace}'
  end
);

-- Null in a verification that an earlier version recorded.
alter table countersign.verifications
  add column folder text,
  add column folder_chosen_by_agent boolean;

create or replace view countersign.agent_task_verifications as
select
  v.id,
  v.task_id,
  v.attempt,
  v.criteria_revision,
  s.agent as agent_name,
  s.result,
  v.verdict,
  v.checks,
  v.decided_by,
  v.reason,
  v.imported,
  v.at as created_at,
  v.git,
  v.passed_before_work is true as passed_before_work,
  v.heuristic is true as heuristic,
  v.folder,
  v.folder_chosen_by_agent is true as folder_chosen_by_agent
from countersign.verifications v
join countersign.submissions s using (task_id, attempt)
join countersign.tasks t on t.id = v.task_id
where not t.hidden;

create or replace function countersign.marks_of(t countersign.tasks) returns text[] language sql immutable
return case when t.state = 'cancelled' then '{}' else array_remove(array[
  case when t.agent is null then 'no_agent' end,
  case
    when t.criteria = '[]' then 'no_criteria'
    when not t.criteria @? '$[*] ? (@.type != "result_contains" && @.type != "no_error" && (@.type != "json_schema" || exists(@.path)))'
      then 'only_own_words'
  end,
  case when t.state = 'verified' and t.verification @> '{"heuristic": true}' then 'heuristic_passes' end,
  case when t.baseline @> '{"passed_before_work": true}' then 'passed_before_work' end,
  case when t.verification @> '{"folder_chosen_by_agent": true}' then 'folder_chosen_by_agent' end
], null) end;
