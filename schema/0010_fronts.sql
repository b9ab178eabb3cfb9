-- What the dashboard, the hooks and telemetry need.

create table countersign.sessions (
  sha256 bytea primary key,
  token_id bigint not null references countersign.tokens,
  expires_at timestamptz not null
);

alter table countersign.submissions add column traceparent text;

create index claims_by_agent on countersign.events (actor, id) where type = 'claimed';
