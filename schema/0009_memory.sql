-- Submissions as vectors, to find those that resemble a text or an escalation.

do $$ begin
  create extension if not exists vector;
exception when insufficient_privilege or feature_not_supported or undefined_file then
  raise object_not_in_prerequisite_state using message =
    'Countersign needs pgvector 0.8 or later. Install it, and have a superuser run "create extension vector" in this database.';
end $$;

create table countersign.embedding_models (
  id integer generated always as identity primary key,
  name text not null,
  dimensions integer not null,
  -- Every submission is either embedded by this model or in the queue, so a sweep need not look.
  accounted_for boolean not null default false,
  unique (name, dimensions)
);

-- Each model has an HNSW index of its own over its rows, made when it is first used.
create table countersign.embeddings (
  model_id integer not null references countersign.embedding_models,
  task_id text not null,
  attempt integer not null,
  embedding halfvec not null,
  primary key (model_id, task_id, attempt),
  foreign key (task_id, attempt) references countersign.submissions
);

create function countersign.embedding_model_id(model text, size integer) returns integer language plpgsql as $$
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

create function countersign.doubt_embeddings() returns trigger language plpgsql as $$
begin
  update countersign.embedding_models set accounted_for = false;
  return null;
end $$;

create trigger doubt after delete or truncate on countersign.embeddings
  for each statement execute function countersign.doubt_embeddings();

create table countersign.embedding_queue (
  task_id text not null,
  attempt integer not null,
  due_at timestamptz not null default now(),
  primary key (task_id, attempt)
);

create index due_embeddings on countersign.embedding_queue (due_at);

create function countersign.queue_embedding() returns trigger language plpgsql as $$
begin
  insert into countersign.embedding_queue (task_id, attempt)
  select new.task_id, new.attempt from countersign.tasks where id = new.task_id and not hidden;
  return null;
end $$;

create trigger embed after insert on countersign.submissions
  for each row execute function countersign.queue_embedding();

-- [{task_id, attempt, similarity}] of earlier failures. Null until a worker has looked.
alter table countersign.escalations add column resembles jsonb;

create index escalations_to_compare on countersign.escalations (id)
  where resembles is null and closed_at is null and task_id is not null;
