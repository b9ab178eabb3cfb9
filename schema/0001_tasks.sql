-- Tasks, and what belongs to them. These tables are private; the views are the stable interface.

create table countersign.routines (
  id text primary key,
  job jsonb not null,
  cron text,
  every text,
  time_zone text not null,
  paused boolean not null,
  import_id text,
  metadata jsonb not null,
  occurrences integer not null default 0,
  -- Its Temporal Schedule has yet to follow while these two differ.
  revision integer not null default 1,
  scheduled_revision integer not null default 0,
  created_at timestamptz not null default now(),
  changed_at timestamptz not null default now(),
  deleted_at timestamptz,

  constraint has_one_timing check ((cron is null) <> (every is null))
);

create table countersign.tasks (
  id text primary key,
  position bigint generated always as identity unique,
  revision integer not null,
  state text not null,
  title text not null,
  description text,
  assignee text,
  workspace text,
  lease text not null,
  criteria jsonb not null,
  criteria_revision integer not null,
  depends_on text[] not null,
  attempts integer not null,
  max_attempts integer not null,
  claim jsonb,
  agent text generated always as (coalesce(claim ->> 'agent', assignee)) stored,
  ended_leases integer not null,
  contributors text[] not null,
  stop_reason text,
  review jsonb,
  verification jsonb,
  feedback jsonb not null,
  root_id text not null references countersign.tasks,
  fix_number integer not null,
  correction_task_id text references countersign.tasks,
  routine_id text references countersign.routines,
  occurrence integer,
  import_id text,
  metadata jsonb not null,
  hidden boolean not null,
  idle_since timestamptz not null,
  neglected boolean not null,
  created_at timestamptz not null,
  updated_at timestamptz not null,
  started_at timestamptz,

  constraint has_criteria check (jsonb_array_length(criteria) > 0 or import_id is not null),
  constraint attempts_are_bounded check (attempts between 0 and max_attempts),
  constraint work_needs_a_claim check (state <> 'in_progress' or claim is not null),
  constraint one_task_per_fix unique (root_id, fix_number)
);

create index tasks_by_state on countersign.tasks (state, position);
create index tasks_by_agent on countersign.tasks (agent, position);
create index unfinished_tasks on countersign.tasks (position)
  where state in ('pending', 'correcting', 'in_progress', 'pending_review');
create index tasks_by_routine on countersign.tasks (routine_id, occurrence, fix_number) where routine_id is not null;
create index resting_imports on countersign.tasks (import_id) where state = 'done';
create index tasks_by_dependency on countersign.tasks using gin (depends_on) where depends_on <> '{}';

-- Empty, and only ever locked. An advisory lock would do, but a criterion's query could take that too.
create table countersign.dependency_lock ();

create table countersign.events (
  id bigint generated always as identity primary key,
  task_id text not null references countersign.tasks,
  at timestamptz not null,
  type text not null,
  actor text,
  from_state text,
  to_state text not null,
  summary text not null,
  data jsonb not null
);

create index events_by_task on countersign.events (task_id, id);

create table countersign.submissions (
  task_id text not null references countersign.tasks,
  attempt integer not null,
  agent text not null,
  result text not null,
  at timestamptz not null,
  primary key (task_id, attempt)
);

-- One row for each round of checks, and for each decision by an operator.
create table countersign.verifications (
  id bigint generated always as identity primary key,
  task_id text not null,
  attempt integer not null,
  criteria_revision integer not null,
  verdict text,
  checks jsonb not null,
  decided_by text,
  reason text,
  imported boolean not null default false,
  at timestamptz not null,
  foreign key (task_id, attempt) references countersign.submissions,

  constraint known_verdict check (verdict in ('PASS', 'PARTIAL', 'FAIL')),
  constraint decisions_give_a_reason check (decided_by is null or coalesce(reason, '') <> ''),
  constraint a_pass_passed_every_check check (
    verdict is distinct from 'PASS'
    or decided_by is not null
    or (
      jsonb_array_length(checks) > 0
      and jsonb_array_length(checks) = jsonb_array_length(jsonb_path_query_array(checks, '$[*] ? (@.status == "pass")'))
    )
  )
);

create index verifications_by_task on countersign.verifications (task_id, attempt);
create unique index one_verdict_per_attempt on countersign.verifications (task_id, attempt)
  where verdict is not null and decided_by is null;

create table countersign.escalations (
  id bigint generated always as identity primary key,
  task_id text references countersign.tasks,
  subject text,
  reason text not null,
  detail text not null,
  opened_at timestamptz not null default now(),
  acknowledged_at timestamptz,
  acknowledged_by text,
  closed_at timestamptz,
  closed_by text,
  resolution text,

  constraint about_one_thing check ((task_id is null) <> (subject is null))
);

create index escalations_by_task on countersign.escalations (task_id);
create unique index one_open_escalation_per_reason on countersign.escalations (task_id, reason) where closed_at is null;
create unique index one_open_escalation_per_subject on countersign.escalations (subject, reason) where closed_at is null;
