-- The dry runs, probes and baselines that have lasted for some seconds. A server renews the row while a caller waits
-- for the run, so a retry through any server keeps it going, and a run that nobody waits for can be ended.
create table countersign.awaited_runs (
  workflow_id text primary key,
  awaited_at timestamptz not null default now()
);
