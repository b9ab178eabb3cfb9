-- Who may ask, what they were told, and what is still to be passed on to Temporal.

create table countersign.tokens (
  id bigint generated always as identity primary key,
  name text not null,
  role text not null constraint known_role check (role in ('agent', 'author', 'operator')),
  sha256 bytea not null unique,
  created_at timestamptz not null default now(),
  revoked_at timestamptz
);

create table countersign.requests (
  actor text not null,
  key text not null,
  fingerprint bytea not null,
  outcome jsonb not null,
  -- The task, while this completion has no verdict. Until then its outcome follows the task.
  awaits_verdict_of text,
  fleeting boolean not null,
  at timestamptz not null default now(),
  primary key (actor, key)
);

create index fleeting_requests on countersign.requests (at) where fleeting;
create index requests_awaiting_verdict on countersign.requests (awaits_verdict_of) where awaits_verdict_of is not null;

-- What a task's workflow has yet to get: its start or, with an agent and a result, a completion made in SQL.
create table countersign.inbox (
  id bigint generated always as identity primary key,
  task_id text not null references countersign.tasks,
  agent text,
  result text,
  at timestamptz not null default now(),

  constraint completions_are_whole check ((agent is null) = (result is null))
);

create index inbox_by_task on countersign.inbox (task_id);
create unique index one_undelivered_completion on countersign.inbox (task_id) where agent is not null;
