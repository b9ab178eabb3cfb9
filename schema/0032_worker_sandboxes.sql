-- For `doctor`: a worker runs commands with no sandbox, or why it can make none.
alter table countersign.workers
  add column sandbox_is_off boolean not null default false,
  add column sandbox_fault text;
