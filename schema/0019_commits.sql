-- Verdicts about a commit.

alter table countersign.tasks
  add column commit boolean not null default false,
  add column setup text,
  add column hidden_files text,
  -- A worker of an earlier version would check the folder, and not the commit.
  add constraint commits_are_checked_in_a_fresh_checkout check (
    not commit or state <> 'verified'
    or verification ->> 'decided_by' is not null or verification @> '{"git": {"fresh_checkout": true}}');

create index verified_by_commit on countersign.tasks ((verification -> 'git' ->> 'head')) where commit and state = 'verified';
create index verified_by_tree on countersign.tasks ((verification -> 'git' ->> 'tree')) where commit and state = 'verified';

-- The last dry run of each task with "commit: true". Its checks are null unless they all passed.
create table countersign.dry_runs (
  terms_id text primary key,
  inputs jsonb not null,
  checks jsonb,
  at timestamptz not null default now()
);

-- The first claim records the base commit.
create or replace function countersign.require_baseline() returns trigger language plpgsql as $$
begin
  if exists (
    select from countersign.tasks t
    where t.id = new.task_id and t.started_at is null and t.state in ('pending', 'correcting')
      and (t.commit or countersign.needs_baseline(t.criteria))
  ) then
    raise object_not_in_prerequisite_state using
      message = format('claim_required: %s compares with how things were before the work', new.task_id),
      hint = 'Claim it first, with: countersign task claim';
  end if;
  return new;
end $$;
