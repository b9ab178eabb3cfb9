-- Labels, priorities and deadlines, the indexes that keep lists and `next` flat, and what `apply` knows of a routine.

alter table countersign.tasks
  add column labels text[] not null default '{}',
  add column priority integer not null default 0,
  add column due text,
  add column due_at timestamptz,
  add column overdue boolean not null default false;

alter table countersign.routines
  add column made_by_apply boolean not null default false,
  add column paused_in_file boolean not null default false;

-- One queue for each assignee, and the queue '' for the tasks that any agent may claim.
create index task_queues on countersign.tasks ((coalesce(assignee, '')), priority desc, position)
  where state in ('pending', 'correcting', 'in_progress') and not hidden
    and stop_reason is null and redo_cause is null and attempts < max_attempts;

create index tasks_by_agent_and_state on countersign.tasks (agent, state, position);
create index tasks_by_verdict on countersign.tasks ((verification ->> 'verdict'), position);
create index tasks_by_agent_and_verdict on countersign.tasks (agent, (verification ->> 'verdict'), position)
  where verification ->> 'verdict' is not null;

-- An index on the array could find a label's tasks, but not in order, so each page would read all of them.
create table countersign.task_labels (
  label text not null,
  position bigint not null,
  state text not null,
  -- As in task_queues. Null while the task is in no queue.
  queue text,
  priority integer not null,
  primary key (label, position)
);

create index labels_by_state on countersign.task_labels (label, state, position);
create index label_queues on countersign.task_labels (label, queue, priority desc, position) where queue is not null;

create function countersign.queue_of(t countersign.tasks) returns text language sql immutable
return case when t.state in ('pending', 'correcting', 'in_progress') and not t.hidden
  and t.stop_reason is null and t.redo_cause is null and t.attempts < t.max_attempts then coalesce(t.assignee, '') end;

create function countersign.index_labels() returns trigger language plpgsql as $$
begin
  if tg_op = 'UPDATE' then
    delete from countersign.task_labels where label = any (old.labels) and position = old.position;
  end if;
  insert into countersign.task_labels
  select unnest(new.labels), new.position, new.state, countersign.queue_of(new), new.priority;
  return null;
end $$;

create trigger index_new_labels after insert on countersign.tasks
  for each row when (new.labels <> '{}') execute function countersign.index_labels();
create trigger index_changed_labels after update on countersign.tasks
  for each row when (new.labels <> old.labels or new.labels <> '{}' and
    (new.state, new.priority, countersign.queue_of(new)) is distinct from (old.state, old.priority, countersign.queue_of(old)))
  execute function countersign.index_labels();

-- What `q` looks in.
create function countersign.search_text(id text, title text) returns text language sql immutable
return lower(id || E'\n' || left(title, 500));

-- pg_trgm would do this, but the ledger often shares its database, and an extension can be in only one schema of it.
create function countersign.trigrams(words text) returns text[] language sql immutable strict parallel safe cost 1000
return array(select substr(words, start, 3) from generate_series(1, length(words) - 2) start);

create index tasks_by_text on countersign.tasks using gin ((countersign.trigrams(countersign.search_text(id, title)) collate "C"))
  with (gin_pending_list_limit = 256);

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
  t.due_at
from countersign.tasks t
left join countersign.submissions s on (s.task_id, s.attempt) = (t.id, t.attempts)
-- Until a worker takes a completion that was made in SQL, its agent would read the previous attempt's verdict.
left join countersign.inbox queued
  on queued.task_id = t.id and queued.agent is not null and t.state in ('pending', 'in_progress', 'correcting')
where not t.hidden;
