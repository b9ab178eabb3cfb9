-- What the other files and store/ ask about a task.

---- Its criteria

-- Each stored criterion holds its "traits", which say how to treat it. So a new type never needs a change here.
create or replace function countersign.needs_baseline(criteria jsonb) returns boolean language sql immutable
return criteria @? '$[*].traits.baseline';

create or replace function countersign.needs_workspace(criteria jsonb) returns boolean language sql immutable
return criteria @? '$[*].traits.needs_workspace';

-- True of all the criteria, where the two above ask about any.
create or replace function countersign.reads_only_result(criteria jsonb) returns boolean language sql immutable
return not criteria @? '$[*].traits ? (!exists(@.reads_only_result))';

-- A task is weak if its criteria, apart from those on the agent's words, all look at nothing.
create or replace function countersign.looks_at_nothing(criteria jsonb) returns boolean language sql immutable
return not criteria @? '$[*].traits ? (!exists(@.reads_only_result) && !exists(@.looks_at_nothing))';

---- Its corrections, runs and agent

-- When a task was verified, itself or through a correction task. A dependency on it is met once this is not null.
create or replace function countersign.verified_at(task_id text) returns timestamptz
language sql stable
return (
  select max(fix.updated_at) from countersign.tasks named join countersign.tasks fix using (root_id)
  where named.id = task_id and fix.state = 'verified'
);

-- A routine's id stands for its current occurrence. Work that began before the last firing goes to the one it began on.
create or replace function countersign.resolve_task_id(given text, worker text, claim_id text) returns text
language sql stable
return coalesce(
  (select id from countersign.tasks where id = given),
  (select id from countersign.tasks where routine_id = given and claim_id is not null and claim ->> 'id' = claim_id),
  (select id from countersign.tasks where routine_id = given and state = 'in_progress' and agent = worker
   order by occurrence desc limit 1),
  (select id from countersign.tasks where routine_id = given order by occurrence desc, fix_number desc limit 1)
);

-- The last task in a chain of corrections. For a routine: a run under way, else a ready one, an open one or the last.
create or replace function countersign.latest_task(given text) returns text language sql stable
return coalesce(
  (select fix.id from countersign.tasks named join countersign.tasks fix using (root_id)
   where named.id = given order by fix.fix_number desc limit 1),
  (select id from countersign.tasks
   where routine_id = given and state in ('pending', 'correcting', 'in_progress', 'pending_review')
   order by state = 'in_progress' desc,
     (state <> 'pending_review' and attempts < max_attempts and stop_reason is null and redo_cause is null) desc,
     occurrence desc
   limit 1),
  (select id from countersign.tasks where routine_id = given order by occurrence desc, fix_number desc limit 1)
);

-- A block releases the claim, and its alert still has to name the agent.
create or replace function countersign.last_agent(task text) returns text
language sql stable
return coalesce(
  (select agent from countersign.tasks where id = task),
  (select actor from countersign.events where task_id = task and type = 'claimed' order by id desc limit 1)
);

---- Finding it

create or replace function countersign.queue_of(t countersign.tasks) returns text language sql immutable
return case when t.state in ('pending', 'correcting', 'in_progress') and not t.hidden
  and t.stop_reason is null and t.redo_cause is null and t.attempts < t.max_attempts then coalesce(t.assignee, '') end;

create or replace function countersign.index_labels() returns trigger language plpgsql as $$
begin
  if tg_op = 'UPDATE' then
    delete from countersign.task_labels where label = any (old.labels) and position = old.position;
  end if;
  insert into countersign.task_labels
  select unnest(new.labels), new.position, new.state, countersign.queue_of(new), new.priority;
  return null;
end $$;

create or replace trigger index_new_labels after insert on countersign.tasks
  for each row when (new.labels <> '{}') execute function countersign.index_labels();
create or replace trigger index_changed_labels after update on countersign.tasks
  for each row when (new.labels <> old.labels or new.labels <> '{}' and
    (new.state, new.priority, countersign.queue_of(new)) is distinct from (old.state, old.priority, countersign.queue_of(old)))
  execute function countersign.index_labels();

-- What `q` looks in. The index tasks_by_text uses this and trigrams(), so a change to either needs a reindex.
create or replace function countersign.search_text(id text, title text) returns text language sql immutable
return lower(id || E'\n' || left(title, 500));

-- pg_trgm would do this, but the ledger often shares its database, and an extension can be in only one schema of it.
create or replace function countersign.trigrams(words text) returns text[] language sql immutable strict parallel safe cost 1000
return array(select substr(words, start, 3) from generate_series(1, length(words) - 2) start);

-- Each model gets an HNSW index of its own when it is first used.
create or replace function countersign.embedding_model_id(model text, size integer) returns integer language plpgsql as $$
declare
  found_id integer;
begin
  insert into countersign.embedding_models (name, dimensions) values (model, size) on conflict do nothing
  returning id into found_id;
  if found then
    execute format(
      'create index embeddings_of_model_%1$s on countersign.embeddings
       using hnsw ((embedding::halfvec(%2$s)) halfvec_cosine_ops) where model_id = %1$s', found_id, size);
    return found_id;
  end if;
  return (select id from countersign.embedding_models where (name, dimensions) = (model, size));
end $$;
