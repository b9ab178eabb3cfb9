-- One row for each verified task that has criteria with "holds_for". A recheck updates this row, and never the task's.

create table countersign.rechecks (
  task_id text primary key references countersign.tasks,
  -- When the longest "holds_for" ends.
  holds_until timestamptz not null,
  -- The start of the sweep that it was last checked for.
  sweep_at timestamptz not null default '-infinity',
  checked_at timestamptz,
  count integer not null default 0,
  status text constraint known_status check (status in ('holds', 'regressed', 'error')),
  -- By the position of their criteria: the latest checks, and the failures that no later recheck has seen pass.
  checks jsonb not null default '{}',
  failures jsonb not null default '{}'
);

create index rechecks_by_end on countersign.rechecks (holds_until);
