-- The real text of a masked result, if its checks could tell the difference. Only checks read it: no view and no route
-- does. It is deleted once no check can run on it again.
create table countersign.unmasked_results (
  task_id text not null references countersign.tasks,
  attempt integer not null,
  result text not null,
  primary key (task_id, attempt)
);

-- Work that was redacted while it was unfinished. A worker redacts it again when it has ended, and its terms go too.
create table countersign.pending_redactions (
  root_id text primary key references countersign.tasks,
  actor text not null
);
