-- Work for the background, queued in the transaction of its cause.

---- Alerts

create or replace function countersign.queue_alerts() returns trigger language plpgsql as $$
begin
  insert into countersign.alerts (channel, escalation_id, type, task_id, agent)
  select name, new.id, tg_argv[0], new.task_id, countersign.last_agent(new.task_id) from countersign.alert_channels;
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
  insert into countersign.alerts (channel, type, at, event_id, task_id, agent, correction_task_id)
  select s.channel, s.type, new.at, new.id, t.id, countersign.last_agent(t.id), t.correction_task_id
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

create or replace function countersign.end_delegations() returns trigger language plpgsql as $$
begin
  update countersign.delegations d set event_id = new.id
  from countersign.tasks t
  where t.id = new.task_id and t.correction_task_id is null and d.root_id = t.root_id and d.event_id is null;
  return null;
end $$;

create or replace trigger end_delegations after insert on countersign.events for each row
  when (new.from_state <> new.to_state and new.to_state in ('verified', 'rejected', 'failed', 'cancelled'))
  execute function countersign.end_delegations();

---- Embeddings

create or replace function countersign.queue_embedding() returns trigger language plpgsql as $$
begin
  insert into countersign.embedding_queue (task_id, attempt)
  select new.task_id, new.attempt from countersign.tasks where id = new.task_id and not hidden;
  return null;
end $$;

create or replace trigger embed after insert on countersign.submissions
  for each row execute function countersign.queue_embedding();

create or replace function countersign.doubt_embeddings() returns trigger language plpgsql as $$
begin
  update countersign.embedding_models set accounted_for = false;
  return null;
end $$;

create or replace trigger doubt after delete or truncate on countersign.embeddings
  for each statement when (not countersign.is_redacting()) execute function countersign.doubt_embeddings();
