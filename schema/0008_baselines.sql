-- Where a task's files are, and how the world stood before its work.

alter table countersign.tasks
  add column runner text,
  add column worktree text,
  add column baseline jsonb;

-- What one criterion measured. Kept by content, so a routine whose files stay the same stores them once.
create table countersign.snapshots (
  digest text primary key,
  packed text not null
);

create trigger append_only before update or delete or truncate on countersign.snapshots
  for each statement execute function countersign.refuse_rewrite();

-- Null in a verification that an earlier version recorded, or still records while workers are being replaced.
alter table countersign.verifications
  add column git jsonb,
  add column passed_before_work boolean,
  add column heuristic boolean;

create or replace view countersign.agent_task_verifications as
select
  v.id,
  v.task_id,
  v.attempt,
  v.criteria_revision,
  s.agent as agent_name,
  s.result,
  v.verdict,
  v.checks,
  v.decided_by,
  v.reason,
  v.imported,
  v.at as created_at,
  v.git,
  v.passed_before_work is true as passed_before_work,
  v.heuristic is true as heuristic
from countersign.verifications v
join countersign.submissions s using (task_id, attempt)
join countersign.tasks t on t.id = v.task_id
where not t.hidden;

-- The one refusal that complete_task() has to add to its own.
create function countersign.require_baseline() returns trigger language plpgsql as $$
begin
  if exists (
    select from countersign.tasks t
    where t.id = new.task_id and t.started_at is null and t.state in ('pending', 'correcting')
      and t.criteria @? '$[*] ? (@.delta == true || @.fresh == true || @.type like_regex "^junit$|_unchanged$")'
  ) then
    raise object_not_in_prerequisite_state using
      message = format('claim_required: %s compares with how things were before the work', new.task_id),
      hint = 'Claim it first, with: countersign task claim';
  end if;
  return new;
end $$;

create trigger require_baseline before insert on countersign.inbox
  for each row when (new.agent is not null) execute function countersign.require_baseline();

-- Tokens that the judge has used, or has been promised, by UTC day.
create table countersign.judge_usage (
  day date primary key,
  tokens bigint not null
);
