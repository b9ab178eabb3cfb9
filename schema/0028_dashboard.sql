-- Links that sign in once, work listed under whoever did it, and a new comparison of similar failures.

create table countersign.sign_in_codes (
  sha256 bytea primary key,
  token_id bigint not null references countersign.tokens,
  expires_at timestamptz not null
);

create index submissions_by_agent on countersign.submissions (agent);

-- The tasks that somebody other than their present agent has worked on.
create index handed_over_tasks on countersign.tasks using gin (contributors) where contributors <> array[agent];

-- Earlier versions saved unrelated and repeated failures. A worker compares these escalations again.
update countersign.escalations set resembles = null where closed_at is null and resembles is not null;
