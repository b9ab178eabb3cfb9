-- Counts each "done" by agent, with those that a stop hook turned back before they were submitted.

create view countersign.turn_back_counts as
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

create or replace view countersign.verdict_counts as
select v.id, counted.name, counted.labels
from countersign.verifications v
join countersign.submissions s using (task_id, attempt)
join countersign.tasks t on t.id = v.task_id,
lateral (
  select 'earned', array[v.verdict, to_char(v.at at time zone 'UTC', 'YYYY-MM-DD')]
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

create function countersign.count_turn_back() returns trigger language plpgsql as $$
begin
  insert into countersign.counters select name, labels, 1 from countersign.turn_back_counts where id = new.id;
  return null;
end $$;

create trigger count_turn_back after insert on countersign.events
  for each row when (new.type = 'turned_back') execute function countersign.count_turn_back();

create or replace function countersign.recount() returns void language sql
begin atomic
  delete from countersign.counters where name in ('finished', 'marked', 'earned', 'claims', 'first_tries', 'submissions');
  delete from countersign.marked_tasks;
  insert into countersign.marked_tasks select unnest(marks), position, id from countersign.finished_tasks;
  insert into countersign.counters
    select 'finished', array[state], count(*) from countersign.finished_tasks group by state
    union all select 'marked', array[mark], count(*) from countersign.marked_tasks group by mark
    union all select name, labels, count(*) from countersign.verdict_counts group by name, labels
    union all select name, labels, count(*) from countersign.turn_back_counts group by name, labels
    union all select 'submissions', '{}', coalesce(sum(attempts), 0) from countersign.tasks where not hidden;
end;

insert into countersign.counters
select name, labels, count(*) from countersign.verdict_counts where name = 'claims' group by name, labels;
