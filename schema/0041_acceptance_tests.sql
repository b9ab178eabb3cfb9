-- What the tester has left for a task: Tester in core/task/acceptance.ts.
alter table countersign.tasks add tester jsonb;

-- The tester's files, as gzipped JSON. They are written before their trial at the base, and deleted if they fail it.
create table countersign.acceptance_tests (
  root_id text not null references countersign.tasks,
  digest text not null,
  packed text not null,
  primary key (root_id, digest)
);
