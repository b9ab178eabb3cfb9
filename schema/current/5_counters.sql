-- What is finished never changes, so it is counted once. The audit and the metrics then read only what is unfinished.

---- Finished tasks

-- The audit's findings that can outlast a task's end.
create or replace function countersign.marks_of(t countersign.tasks) returns text[] language sql immutable
return case when t.state = 'cancelled' then '{}' else array_remove(array[
  case when t.agent is null then 'no_agent' end,
  case
    when t.criteria = '[]' then 'no_criteria'
    when countersign.reads_only_result(t.criteria) then 'only_own_words'
    when countersign.looks_at_nothing(t.criteria) then 'looks_at_nothing'
  end,
  case when t.state = 'verified' and t.verification @> '{"heuristic": true}' then 'heuristic_passes' end,
  case when t.baseline @> '{"passed_before_work": true}' and not t.allow_no_work then 'passed_before_work' end,
  case when t.verification @> '{"checked_by_author": true}' then 'checked_by_author' end,
  case when t.verification @> '{"folder_chosen_by_agent": true}' then 'folder_chosen_by_agent' end
], null) end;

create or replace view countersign.finished_tasks as
select id, position, state, countersign.marks_of(t) as marks from countersign.tasks t
where state in ('verified', 'rejected', 'failed', 'cancelled') and not hidden;

create or replace function countersign.count_finished_task() returns trigger language plpgsql as $$
begin
  with task as (select * from countersign.finished_tasks where id = new.id),
    marked as (insert into countersign.marked_tasks select unnest(marks), position, id from task returning mark)
  insert into countersign.counters select 'finished', array[state], 1 from task union all select 'marked', array[mark], 1 from marked;
  return null;
end $$;

create or replace trigger count_imported after insert on countersign.tasks
  for each row when (new.state in ('rejected', 'failed', 'cancelled')) execute function countersign.count_finished_task();
create or replace trigger count_finished after update of state on countersign.tasks
  for each row when (new.state <> old.state and new.state in ('verified', 'rejected', 'failed', 'cancelled'))
  execute function countersign.count_finished_task();

---- Verdicts and submissions

-- These say nothing about the agent: an import's verdict, a check of old work against today's data, and an approval
-- that overrides the checks or has none.
create or replace function countersign.is_earned(v countersign.verifications) returns boolean language sql immutable
return v.verdict is not null and not v.imported and not v.old_work
  and not (v.verdict = 'PASS' and (v.checks = '[]' or v.checks @? '$[*] ? (@.status != "pass")'));

create or replace view countersign.verdict_counts as
select v.id, counted.name, counted.labels
from countersign.verifications v
join countersign.submissions s using (task_id, attempt)
join countersign.tasks t on t.id = v.task_id,
lateral (
  select 'earned', array[v.verdict, to_char(v.at at time zone 'UTC', 'YYYY-MM-DD')]
  union all
  -- A decision on checks that had neither failed nor broken is an answer to their questions.
  select 'answered', '{}'
  where v.decided_by is not null and (
    select asked.verdict is null and not asked.checks @? '$[*] ? (@.status == "fail" || @.status == "error")'
    from countersign.verifications asked
    where (asked.task_id, asked.attempt) = (v.task_id, v.attempt) and asked.id < v.id order by asked.id desc limit 1)
  union all
  select 'claims', array[s.agent, v.verdict]
  where not exists (
    select from countersign.verifications earlier
    where earlier.task_id = v.task_id and earlier.attempt = v.attempt and earlier.id < v.id and countersign.is_earned(earlier))
  union all
  select 'first_tries', array[s.agent, v.verdict]
  where v.attempt = 1 and t.fix_number = 0 and not exists (
    select from countersign.verifications earlier
    where earlier.task_id = v.task_id and earlier.id < v.id and countersign.is_earned(earlier)
  ) and not exists (
    select from countersign.events e where e.task_id = v.task_id and e.type = 'turned_back' and e.data @> '{"attempt": 1}')
) counted (name, labels)
where countersign.is_earned(v) and not t.hidden;

create or replace function countersign.count_verdict() returns trigger language plpgsql as $$
begin
  insert into countersign.counters select name, labels, 1 from countersign.verdict_counts where id = new.id;
  return null;
end $$;

create or replace trigger count_verdict after insert on countersign.verifications
  for each row when (new.verdict is not null) execute function countersign.count_verdict();

-- Each "done" that a stop hook turned back before it was submitted.
create or replace view countersign.turn_back_counts as
select e.id, counted.name, counted.labels
from countersign.events e
join countersign.tasks t on t.id = e.task_id,
lateral (
  select 'claims', array[e.actor, 'turned_back']
  union all
  select 'first_tries', array[e.actor, 'turned_back']
  where e.data @> '{"attempt": 1}' and t.fix_number = 0 and not exists (
    select from countersign.events earlier
    where earlier.task_id = e.task_id and earlier.id < e.id and earlier.type = 'turned_back')
) counted (name, labels)
where e.type = 'turned_back' and not t.hidden;

create or replace function countersign.count_turn_back() returns trigger language plpgsql as $$
begin
  insert into countersign.counters select name, labels, 1 from countersign.turn_back_counts where id = new.id;
  return null;
end $$;

create or replace trigger count_turn_back after insert on countersign.events
  for each row when (new.type = 'turned_back') execute function countersign.count_turn_back();

create or replace function countersign.count_submission() returns trigger language plpgsql as $$
begin
  insert into countersign.counters select 'submissions', '{}', 1 from countersign.tasks where id = new.task_id and not hidden;
  return null;
end $$;

create or replace trigger count_submission after insert on countersign.submissions
  for each row execute function countersign.count_submission();

-- Counts it all anew from the ledger, for rows that came in past the triggers.
create or replace function countersign.recount() returns void language sql
begin atomic
  delete from countersign.counters where name in ('finished', 'marked', 'earned', 'answered', 'claims', 'first_tries', 'submissions');
  delete from countersign.marked_tasks;
  insert into countersign.marked_tasks select unnest(marks), position, id from countersign.finished_tasks;
  insert into countersign.counters
    select 'finished', array[state], count(*) from countersign.finished_tasks group by state
    union all select 'marked', array[mark], count(*) from countersign.marked_tasks group by mark
    union all select name, labels, count(*) from countersign.verdict_counts group by name, labels
    union all select name, labels, count(*) from countersign.turn_back_counts group by name, labels
    union all select 'submissions', '{}', coalesce(sum(attempts), 0) from countersign.tasks where not hidden;
end;
