-- The outbox. It lives in Postgres and not in Temporal, since it also has to tell that Temporal is down.

create table countersign.alert_channels (
  name text primary key,
  -- The sender's lease while it sends, and the pause after that.
  not_before timestamptz not null default now()
);

insert into countersign.alert_channels (name) values ('webhook'), ('slack');

create table countersign.alerts (
  id bigint generated always as identity primary key,
  message_id uuid not null default gen_random_uuid(),
  channel text not null references countersign.alert_channels,
  escalation_id bigint not null references countersign.escalations,
  type text not null constraint known_type check (type in ('escalation.opened', 'escalation.recovered')),
  at timestamptz not null default now(),
  failures integer not null default 0,
  last_error text,
  due_at timestamptz not null default now(),
  delivered_at timestamptz
);

create index due_alerts on countersign.alerts (channel, due_at) where delivered_at is null;

create function countersign.queue_alerts() returns trigger language plpgsql as $$
begin
  insert into countersign.alerts (channel, escalation_id, type)
  select name, new.id, tg_argv[0] from countersign.alert_channels;
  return null;
end $$;

create trigger alert after insert on countersign.escalations
  for each row execute function countersign.queue_alerts('escalation.opened');

create trigger recovery after update of closed_at on countersign.escalations
  for each row
  when (old.closed_at is null and new.closed_at is not null and new.closed_by is null and new.subject = 'surveillance')
  execute function countersign.queue_alerts('escalation.recovered');
