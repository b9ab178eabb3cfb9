-- What checks saw: a patch, or the evidence of one activity's checks, as gzipped JSON. A runner sends it in pieces. It is
-- written before its verification, which then names it, and it is deleted once a later round has replaced it.
create table countersign.evidence (
  task_id text not null references countersign.tasks,
  id uuid not null,
  piece integer not null,
  -- Null for a dry run's, until a verdict reuses that run.
  attempt integer,
  packed bytea not null,
  at timestamptz not null default now(),
  primary key (task_id, id, piece)
);
alter table countersign.evidence alter packed set storage external;
create index evidence_of_dry_runs on countersign.evidence (at) where attempt is null;

-- The ids of a round's evidence. Null for a round that had none, and for a decision.
alter table countersign.verifications add evidence jsonb;
