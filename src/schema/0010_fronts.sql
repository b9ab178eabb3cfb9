-- What the dashboard, the hooks and telemetry need.

create table countersign.sessions (
  sha256 bytea primary key,
  token_id bigint not null references countersign.tokens,
  expires_at timestamptz not null
);

-- Kept here so that one scrape of any server covers every worker. Shards keep verdicts from queueing for one row.
create table countersign.counters (
  name text not null,
  labels text[] not null,
  shard integer not null,
  value float8 not null,
  primary key (name, labels, shard)
);

alter table countersign.submissions add column traceparent text;

create index claims_by_agent on countersign.events (actor, id) where type = 'claimed';
create index verifications_by_time on countersign.verifications using brin (at) with (autosummarize = on);
