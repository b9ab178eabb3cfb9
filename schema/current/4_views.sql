-- The public views. Users build on them, so a later version may add columns at the end, and changes no other.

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
  coalesce(t.date, to_char(t.created_at at time zone 'UTC', 'YYYY-MM-DD')) as date,
  t.labels,
  t.priority,
  t.due_at,
  -- As openQuestions() in core/task/questions.ts.
  (
    select coalesce(jsonb_agg(to_jsonb(asked) - 'status' - 'ordinality' order by ordinality), '[]')
    from rows from (jsonb_to_recordset(t.verification -> 'checks') as (name text, expected text, observed text, question text, status text))
      with ordinality asked
    where t.state = 'pending_review' and asked.status = 'skipped'
      and not t.verification @? '$.checks[*] ? (@.status != "pass" && (@.status != "skipped" || !exists(@.question)))'
  ) as questions,
  exists (select from countersign.rechecks r where r.task_id = t.id and r.status = 'regressed') as regressed
from countersign.tasks t
left join countersign.submissions s on (s.task_id, s.attempt) = (t.id, t.attempts)
-- Until a worker takes a completion that was made in SQL, its agent would read the previous attempt's verdict.
left join countersign.jobs queued
  on queued.kind = 'sql_completion' and queued.key = t.id and t.state in ('pending', 'in_progress', 'correcting')
where not t.hidden;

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
  v.folder_chosen_by_agent is true as folder_chosen_by_agent,
  v.checked_by_author is true as checked_by_author
from countersign.verifications v
join countersign.submissions s using (task_id, attempt)
join countersign.tasks t on t.id = v.task_id
where not t.hidden;

-- /healthz, `doctor` and the watchdog all read this view.
create or replace view countersign.health as
with last_sweep as (
  select s.id, t.state, t.feedback from countersign.sweeps s left join countersign.tasks t using (id)
  where s.finished_at is not null order by s.finished_at desc limit 1
), checks (name, cause) as (
  values
    ('workers', (
      select 'No worker has polled the task queue in the last 20 seconds.'
      where not exists (select from countersign.workers where seen_at > now() - interval '20 seconds')
    )),
    ('surveillance', coalesce(
      (select 'No worker has registered the schedule.' where not exists (select from countersign.surveillance)),
      (select format('A sweep should have ended by %s.', date_trunc('second', late_at)) from countersign.surveillance where late_at < now()),
      (select format('The last sweep, %s, is not verified. %s', id, jsonb_path_query_array(feedback, '$[*].name'))
       from last_sweep where state is distinct from 'verified')
    )),
    ('canaries', (
      select string_agg(format('%s should be %s and is %s.', id || suffix, expected, coalesce(found, 'missing')), ' ')
      from last_sweep,
        (values ('.pass', 'verified'), ('.fail', 'rejected')) canary (suffix, expected),
        lateral (select (select t.state from countersign.tasks t where t.id = last_sweep.id || suffix) as found) task
      where found is distinct from expected
    ))
)
select name, cause is null as ok, cause from checks;
