-- The values of a task's placeholders, and how its work may be repeated or left undone.

alter table countersign.tasks
  add column params jsonb not null default '{}',
  add column date text,
  add column redo text not null default 'auto',
  add column allow_no_work boolean not null default false;

-- Agents that work in SQL need the values too.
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
  t.updated_at,
  t.params,
  coalesce(t.date, to_char(t.created_at at time zone 'UTC', 'YYYY-MM-DD')) as date
from countersign.tasks t
left join countersign.submissions s on (s.task_id, s.attempt) = (t.id, t.attempts)
-- Until a worker takes a completion that was made in SQL, its agent would read the previous attempt's verdict.
left join countersign.inbox queued
  on queued.task_id = t.id and queued.agent is not null and t.state in ('pending', 'in_progress', 'correcting')
where not t.hidden;
