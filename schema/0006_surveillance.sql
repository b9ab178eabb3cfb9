-- Sweeps, and what is needed to tell from Postgres alone whether they run.

create table countersign.surveillance (
  only_row boolean primary key default true check (only_row),
  cron text not null,
  -- When the next sweep should have been verified.
  late_at timestamptz not null
);

create table countersign.sweeps (
  id text primary key,
  started_at timestamptz not null,
  idle_before timestamptz not null,
  -- The newest task when it began. Later ones are the next sweep's.
  last_position bigint not null,
  report jsonb,
  finished_at timestamptz
);

create index finished_sweeps on countersign.sweeps (finished_at) where finished_at is not null;

-- A worker renews its row for as long as Temporal says that its task queue is polled.
create table countersign.workers (
  id text primary key,
  seen_at timestamptz not null
);

create table countersign.audits (
  id bigint generated always as identity primary key,
  at timestamptz not null default now(),
  score float8,
  dimensions jsonb not null
);

-- Public, like the other views. /healthz, `doctor` and the watchdog all read it.
create view countersign.health as
with last_sweep as (
  select s.id, t.state, t.feedback from countersign.sweeps s left join countersign.tasks t using (id)
  where s.finished_at is not null order by s.finished_at desc limit 1
), checks (name, cause) as (
  values
    ('workers', (
      select 'No worker has polled the task queue in the last 20 seconds.'
      where not exists (select from countersign.workers where seen_at > now() - interval '20 seconds')
    )),
    ('surveillance', coalesce(
      (select 'No worker has registered the schedule.' where not exists (select from countersign.surveillance)),
      (select format('A sweep should have ended by %s.', date_trunc('second', late_at)) from countersign.surveillance where late_at < now()),
      (select format('The last sweep, %s, is not verified. %s', id, jsonb_path_query_array(feedback, '$[*].name'))
       from last_sweep where state is distinct from 'verified')
    )),
    ('canaries', (
      select string_agg(format('%s should be %s and is %s.', id || suffix, expected, coalesce(found, 'missing')), ' ')
      from last_sweep,
        (values ('.pass', 'verified'), ('.fail', 'rejected')) canary (suffix, expected),
        lateral (select (select t.state from countersign.tasks t where t.id = last_sweep.id || suffix) as found) task
      where found is distinct from expected
    ))
)
select name, cause is null as ok, cause from checks;
