-- For `doctor`: a worker runs commands with no sandbox, or why it can make none.
alter table countersign.workers
  add column sandbox_is_off boolean not null default false,
  add column sandbox_fault text;

-- From here on, functions, views and triggers are in current/, which `migrate` applies after the numbered files.
-- This is the digest of the files that it last applied.
create table countersign.definitions (
  only_row boolean primary key default true check (only_row),
  sha256 text not null
);
