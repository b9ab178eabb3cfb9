-- The stable SQL interface. Later versions may add columns, and will not change these.

create view countersign.agent_tasks as
select
  t.id,
  t.title,
  t.description,
  t.agent as agent_name,
  case
    when t.state in ('pending_review', 'verified', 'rejected') then 'done'
    when t.state = 'correcting' then 'pending'
    else t.state
  end as status,
  case
    when t.state in ('pending_review', 'verified', 'rejected', 'correcting') then t.state
    when t.state = 'in_progress' and t.attempts > 0 then 'correcting'
    else 'none'
  end as verification_status,
  t.criteria as acceptance_criteria,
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
where not t.hidden;

create view countersign.agent_task_verifications as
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
  v.at as created_at
from countersign.verifications v
join countersign.submissions s using (task_id, attempt)
join countersign.tasks t on t.id = v.task_id
where not t.hidden;
