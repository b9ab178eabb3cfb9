-- What Postgres refuses, whoever asks.

---- Tasks

create or replace function countersign.is_legal_transition(from_state text, to_state text) returns boolean
language sql immutable
return to_state = any (case from_state
  when 'pending' then array['in_progress', 'cancelled']
  when 'in_progress' then array['done', 'pending', 'correcting', 'failed', 'cancelled']
  when 'done' then array['pending_review', 'cancelled']
  when 'pending_review' then array['verified', 'correcting', 'rejected', 'cancelled']
  when 'correcting' then array['in_progress', 'verified', 'rejected', 'cancelled']
  else array[]::text[]
end);

create or replace function countersign.guard_task() returns trigger language plpgsql as $$
begin
  if tg_op = 'INSERT' then
    -- An imported task may start anywhere short of verified, which takes evidence like any other.
    if new.state <> 'pending' and (new.import_id is null or new.state = 'verified') then
      raise check_violation using message = format('task %s must start as pending, not as %s', new.id, new.state);
    end if;
    return new;
  end if;

  if new.state <> old.state and not countersign.is_legal_transition(old.state, new.state) then
    raise check_violation using message = format('illegal transition of task %s: %s to %s', old.id, old.state, new.state);
  end if;

  if new.criteria <> old.criteria and new.criteria_revision <= old.criteria_revision then
    raise check_violation using message = format('new criteria for task %s need a new criteria_revision', old.id);
  end if;

  if new.state = 'verified' and not exists (
    select from countersign.verifications v
    where (v.task_id, v.attempt, v.criteria_revision) = (new.id, new.attempts, new.criteria_revision)
      and v.verdict = 'PASS'
      and case
        when v.decided_by is null then jsonb_array_length(v.checks) = jsonb_array_length(new.criteria)
        else v.decided_by <> all (old.contributors || new.contributors)
      end
  ) then
    raise check_violation using
      message = format('task %s cannot be verified without evidence', old.id),
      hint = 'It needs a verification of this attempt that passed every criterion, or the decision of an operator who did not work on it.';
  end if;

  return new;
end $$;

-- The usual guard would ask for a new verdict on the redacted criteria. This one lets no outcome change at all.
create or replace function countersign.guard_redacted_task() returns trigger language plpgsql as $$
begin
  if tg_op = 'INSERT' or old.state not in ('verified', 'rejected', 'failed', 'cancelled')
    or (new.state, new.attempts, new.criteria_revision, new.contributors) <> (old.state, old.attempts, old.criteria_revision, old.contributors)
    or new.criteria <> countersign.redacted_criteria(old.criteria)
    or new.verification is distinct from countersign.without_texts(old.verification) then
    raise check_violation using message = format('only a final task can be redacted, and %s has to keep its outcome', new.id);
  end if;
  return new;
end $$;

create or replace trigger guard before insert or update on countersign.tasks
  for each row when (new.redacted_at is null) execute function countersign.guard_task();
create or replace trigger guard_redacted before insert or update on countersign.tasks
  for each row when (new.redacted_at is not null) execute function countersign.guard_redacted_task();

---- The past

create or replace function countersign.refuse_rewrite() returns trigger language plpgsql as $$
begin
  raise check_violation using message = format('countersign.%s is append-only', tg_table_name);
end $$;

-- Even while redacting, a row can become only its redacted form, and only after an event has said who did it and why.
create or replace function countersign.guard_redaction() returns trigger language plpgsql as $$
begin
  if new is distinct from countersign.redacted(old)
    or not exists (select from countersign.events where task_id = old.task_id and type = 'redacted') then
    raise check_violation using message = format('countersign.%s is append-only, apart from a recorded redaction', tg_table_name);
  end if;
  return new;
end $$;

create or replace trigger append_only before delete or truncate on countersign.events
  for each statement execute function countersign.refuse_rewrite();
create or replace trigger no_update before update on countersign.events
  for each statement when (not countersign.is_redacting()) execute function countersign.refuse_rewrite();
create or replace trigger only_redaction before update on countersign.events
  for each row execute function countersign.guard_redaction();

create or replace trigger append_only before delete or truncate on countersign.submissions
  for each statement execute function countersign.refuse_rewrite();
create or replace trigger no_update before update on countersign.submissions
  for each statement when (not countersign.is_redacting()) execute function countersign.refuse_rewrite();
create or replace trigger only_redaction before update on countersign.submissions
  for each row execute function countersign.guard_redaction();

create or replace trigger append_only before delete or truncate on countersign.verifications
  for each statement execute function countersign.refuse_rewrite();
create or replace trigger no_update before update on countersign.verifications
  for each statement when (not countersign.is_redacting()) execute function countersign.refuse_rewrite();
create or replace trigger only_redaction before update on countersign.verifications
  for each row execute function countersign.guard_redaction();

create or replace trigger append_only before update or truncate on countersign.snapshots
  for each statement execute function countersign.refuse_rewrite();
create or replace trigger no_delete before delete on countersign.snapshots
  for each statement when (not countersign.is_redacting()) execute function countersign.refuse_rewrite();
