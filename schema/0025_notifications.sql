-- The outbox also takes verdicts and final states. A queued row holds no text: the sender reads that from the ledger.

alter table countersign.alerts
  alter column escalation_id drop not null,
  add column event_id bigint references countersign.events,
  add column task_id text,
  -- These two are copied, because they may change before the row is sent.
  add column agent text,
  add column correction_task_id text,
  drop constraint known_type,
  add constraint known_type check (type in (
    'escalation.opened', 'escalation.recovered',
    'task.verdict', 'task.verified', 'task.rejected', 'task.failed', 'task.cancelled')),
  add constraint has_one_cause check ((escalation_id is null) <> (event_id is null));

-- A block releases the claim, and its alert still has to name the agent.
create function countersign.last_agent(task text) returns text
language sql stable
return coalesce(
  (select agent from countersign.tasks where id = task),
  (select actor from countersign.events where task_id = task and type = 'claimed' order by id desc limit 1)
);

update countersign.alerts a set task_id = e.task_id, agent = countersign.last_agent(e.task_id)
from countersign.escalations e
where e.id = a.escalation_id and e.task_id is not null;

create index alerts_by_task on countersign.alerts (task_id) where task_id is not null;
drop index countersign.due_alerts;
create index due_alerts on countersign.alerts (channel, type, due_at) where delivered_at is null;
create index alerts_in_order on countersign.alerts (channel, (event_id is not null), due_at, id) where delivered_at is null;

-- Every task has a verdict, so a task's events are queued only for the types that a sender has asked for.
create table countersign.alert_subscriptions (
  channel text not null references countersign.alert_channels,
  type text not null,
  renewed_at timestamptz not null default now(),
  primary key (channel, type)
);

create or replace function countersign.queue_alerts() returns trigger language plpgsql as $$
begin
  insert into countersign.alerts (channel, escalation_id, type, task_id, agent)
  select name, new.id, tg_argv[0], new.task_id, countersign.last_agent(new.task_id) from countersign.alert_channels;
  return null;
end $$;

-- A step writes its task's row before its events, so the triggers on events see the task after the step.
create function countersign.queue_task_alerts() returns trigger language plpgsql as $$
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
create trigger alert after insert on countersign.events for each row
  when (new.from_state <> new.to_state and (new.type = 'verdict' or new.to_state in ('verified', 'rejected', 'failed', 'cancelled')))
  execute function countersign.queue_task_alerts();

-- One row for each call of `delegate` in a user's workflow, until that workflow has been signalled.
create table countersign.delegations (
  workflow_id text not null,
  signal text not null,
  run_started_at timestamptz not null,
  root_id text not null references countersign.tasks,
  -- The event that ended the task or its last correction task. Null until then.
  event_id bigint references countersign.events,
  due_at timestamptz not null default '-infinity',
  primary key (workflow_id, signal)
);

create index delegations_by_task on countersign.delegations (root_id);
create index due_delegations on countersign.delegations (due_at) where event_id is not null;

create function countersign.end_delegations() returns trigger language plpgsql as $$
begin
  update countersign.delegations d set event_id = new.id
  from countersign.tasks t
  where t.id = new.task_id and t.correction_task_id is null and d.root_id = t.root_id and d.event_id is null;
  return null;
end $$;

create trigger end_delegations after insert on countersign.events for each row
  when (new.from_state <> new.to_state and new.to_state in ('verified', 'rejected', 'failed', 'cancelled'))
  execute function countersign.end_delegations();
