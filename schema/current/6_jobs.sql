-- The jobs that triggers queue, in the transaction of their cause. operations/jobs.ts lists the kinds.

---- Alerts

-- The sender reads the texts from the ledger. The agent and the correction task are copied, since they may change first.
-- The webhook has a kind for each type: a process sends only the types that it subscribes to, and an escalation does
-- not wait behind a backlog of verdicts.

create or replace function countersign.queue_alerts() returns trigger language plpgsql as $$
begin
  insert into countersign.jobs (kind, queue, payload)
  select kind, channel || ':escalation:' || new.id, jsonb_build_object(
    'type', tg_argv[0], 'message_id', gen_random_uuid(), 'escalation_id', new.id,
    'task_id', new.task_id, 'agent', countersign.last_agent(new.task_id))
  from (values ('webhook', 'webhook:' || tg_argv[0]), ('slack', 'slack')) channels (channel, kind);
  return null;
end $$;

create or replace trigger alert after insert on countersign.escalations
  for each row execute function countersign.queue_alerts('escalation.opened');
create or replace trigger recovery after update of closed_at on countersign.escalations
  for each row
  when (old.closed_at is null and new.closed_at is not null and new.closed_by is null and new.subject = 'surveillance')
  execute function countersign.queue_alerts('escalation.recovered');

-- A step writes its task's row before its events, so the triggers on events see the task after the step.
create or replace function countersign.queue_task_alerts() returns trigger language plpgsql as $$
begin
  insert into countersign.jobs (kind, queue, created_at, payload)
  select s.channel || ':' || s.type, s.channel || ':task:' || t.id, new.at, jsonb_build_object(
    'type', s.type, 'message_id', gen_random_uuid(), 'event_id', new.id,
    'task_id', t.id, 'agent', countersign.last_agent(t.id), 'correction_task_id', t.correction_task_id)
  from countersign.alert_subscriptions s, countersign.tasks t
  where t.id = new.task_id and not t.hidden
    and (s.type = 'task.' || new.to_state or (s.type = 'task.verdict' and new.type in ('verdict', 'approved', 'rejected')))
  order by s.type <> 'task.verdict';
  return null;
end $$;

-- An imported task's events have no from_state, so an import announces nothing.
create or replace trigger alert after insert on countersign.events for each row
  when (new.from_state <> new.to_state and (new.type = 'verdict' or new.to_state in ('verified', 'rejected', 'failed', 'cancelled')))
  execute function countersign.queue_task_alerts();

---- Users' workflows

-- Turns the delegations of a chain of corrections into jobs. `event` ended the chain's last task.
create or replace function countersign.queue_outcomes(root text, event bigint) returns void language plpgsql as $$
begin
  with ended as (delete from countersign.delegations where root_id = root returning workflow_id, signal)
  insert into countersign.jobs (kind, key, payload)
  select 'signal_outcome', signal || ' ' || workflow_id, jsonb_build_object('workflow_id', workflow_id, 'signal', signal, 'event_id', event)
  from ended on conflict do nothing;
end $$;

create or replace function countersign.end_delegations() returns trigger language plpgsql as $$
begin
  perform countersign.queue_outcomes(t.root_id, new.id) from countersign.tasks t
  where t.id = new.task_id and t.correction_task_id is null and exists (select from countersign.delegations where root_id = t.root_id);
  return null;
end $$;

create or replace trigger end_delegations after insert on countersign.events for each row
  when (new.from_state <> new.to_state and new.to_state in ('verified', 'rejected', 'failed', 'cancelled'))
  execute function countersign.end_delegations();

---- Embeddings

create or replace function countersign.queue_embedding() returns trigger language plpgsql as $$
begin
  insert into countersign.jobs (kind, key, payload)
  select 'embed', new.task_id || ' ' || new.attempt, jsonb_build_object('task_id', new.task_id, 'attempt', new.attempt)
  from countersign.tasks where id = new.task_id and not hidden;
  return null;
end $$;

create or replace trigger embed after insert on countersign.submissions
  for each row execute function countersign.queue_embedding();

-- Makes the next sweep look for submissions that have no vector.
create or replace function countersign.note_missing_embeddings() returns trigger language plpgsql as $$
begin
  update countersign.embedding_models set accounted_for = false;
  return null;
end $$;

-- A redacted submission needs no vector, so deleting its vector leaves none missing.
create or replace trigger note_missing after delete or truncate on countersign.embeddings
  for each statement when (not countersign.is_redacting()) execute function countersign.note_missing_embeddings();
