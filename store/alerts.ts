import type {
  AlertType,
  ESCALATION_ALERT_TYPES,
  EscalationReport,
  TASK_ALERT_TYPES,
  TaskReport,
} from '../core/contract/notifications.ts';
import type { Timestamp } from '../core/time.ts';
import { amendersOf } from './amendments.ts';
import type { Queryable } from './database.ts';

export type ChannelName = 'webhook' | 'slack';

/** A channel, and the alerts that it is sent. */
interface Subscription {
  name: ChannelName;
  types: readonly AlertType[];
}

export type EscalationFacts = Omit<EscalationReport, 'url'>;
export type TaskFacts = Omit<TaskReport, 'url' | 'verdict'> & { amended_by: string[] };

export type Alert = {
  id: string;
  /** Stays the same across retries. */
  message_id: string;
  at: Timestamp;
} & (
  | { type: (typeof ESCALATION_ALERT_TYPES)[number]; escalation: EscalationFacts; task: null }
  | { type: (typeof TASK_ALERT_TYPES)[number]; escalation: null; task: TaskFacts }
);

/** SQL for the `TaskFacts` of `event` and its task `t`. The arguments are SQL for the fields that may change later. */
export function taskFacts(agent: string, correctionTaskId: string): string {
  return `json_build_object(
    'task_id', t.id, 'root_id', t.root_id, 'routine_id', t.routine_id, 'title', t.title, 'agent', ${agent},
    'state', event.to_state, 'attempt', event.data -> 'attempt', 'summary', event.summary,
    'decided_by', case when event.type in ('approved', 'rejected', 'cancelled') then event.actor end,
    'amended_by', ${amendersOf('event.id')},
    'feedback', coalesce(event.data -> 'feedback', '[]'), 'correction_task_id', ${correctionTaskId})`;
}

// An alert waits for the earlier ones about the same escalation, or with the same task's events. Otherwise the last
// message received could say that a problem persists, or that a verified task is being corrected.
const DUE = `channel = $1 and type = any ($2) and delivered_at is null and due_at <= now()
  and (type <> 'escalation.recovered' or not exists (
    select from countersign.alerts first
    where first.channel = $1 and first.type = any ($2) and first.delivered_at is null
      and first.escalation_id = a.escalation_id and first.id < a.id))
  and (event_id is null or not exists (
    select from countersign.alerts first
    where first.task_id = a.task_id and first.id < a.id
      and first.channel = $1 and first.type = any ($2) and first.event_id is not null))`;

/** Leases the channel, so that one process sends at a time, and returns its due alerts. Empty if already leased. */
export async function takeDueAlerts(
  db: Queryable,
  { name, types }: Subscription,
  limit: number,
  leaseMs: number,
): Promise<Alert[]> {
  const { rowCount } = await db.query(
    `update countersign.alert_channels set not_before = now() + $3 * interval '1 ms'
     where name = $1 and not_before <= now() and exists (select from countersign.alerts a where ${DUE})`,
    [name, types, leaseMs],
  );
  if (!rowCount) return [];
  // Escalations go first: they must not wait behind a backlog of verdicts.
  const { rows } = await db.query<Alert>(
    `select a.id, message_id, a.type, a.at,
       case when e.id is not null then json_build_object(
         'id', e.id::text, 'task_id', e.task_id, 'subject', subject, 'reason', reason, 'detail', detail,
         'title', coalesce(t.title, r.job ->> 'title'), 'agent', coalesce(a.agent, r.job ->> 'agent')) end as escalation,
       case when event.id is not null then ${taskFacts('a.agent', 'a.correction_task_id')} end as task
     from (select * from countersign.alerts a where ${DUE} order by event_id is not null, due_at, id limit $3) a
     left join countersign.escalations e on e.id = a.escalation_id
     left join countersign.routines r on r.id = substring(e.subject from '^routine:(.*)')
     left join countersign.events event on event.id = a.event_id
     left join countersign.tasks t on t.id = a.task_id
     order by a.id`,
    [name, types, limit],
  );
  return rows;
}

/** Has the events of these types queued from now on. */
export async function renewSubscription(db: Queryable, { name, types }: Subscription): Promise<void> {
  await db.query(
    `insert into countersign.alert_subscriptions (channel, type)
     select $1, type from unnest($2::text[]) type where type like 'task.%'
     on conflict (channel, type) do update set renewed_at = now()`,
    [name, types],
  );
}

/** Without this, the queue of a webhook that was taken out of the settings would grow for ever. */
export async function deleteLapsedSubscriptions(db: Queryable): Promise<void> {
  await db.query(
    `with lapsed as (
       delete from countersign.alert_subscriptions where renewed_at < now() - interval '30 days' returning channel, type)
     delete from countersign.alerts where (channel, type) in (table lapsed) and delivered_at is null`,
  );
}

export async function releaseChannel(db: Queryable, channel: ChannelName, pauseMs: number): Promise<void> {
  await db.query(`update countersign.alert_channels set not_before = now() + $2 * interval '1 ms' where name = $1`, [
    channel,
    pauseMs,
  ]);
}

/** The rows of a task's events are deleted, since there are several for every task. */
export async function markSent(db: Queryable, alerts: Alert[]): Promise<void> {
  await db.query(
    `with deleted as (delete from countersign.alerts where id = any ($1) and event_id is not null)
     update countersign.alerts set delivered_at = now() where id = any ($1) and event_id is null`,
    [alerts.map(({ id }) => id)],
  );
}

/** The backoff doubles from one second up to ten minutes. Alerts are retried for ever. */
export async function markUnsent(db: Queryable, alerts: Alert[], cause: string): Promise<void> {
  // A task's later events are put off too, so that each round of a long outage does not have to skip over them.
  await db.query(
    `with failed as (
       update countersign.alerts
       set failures = failures + 1, last_error = $2, due_at = now() + least(2 ^ least(failures, 10), 600) * interval '1 s'
       where id = any ($1) returning id, channel, task_id, event_id, due_at)
     update countersign.alerts later set due_at = failed.due_at from failed
     where later.task_id = failed.task_id and later.channel = failed.channel and later.id > failed.id
       and later.event_id is not null and failed.event_id is not null`,
    [alerts.map(({ id }) => id), cause],
  );
}

/** A newly configured channel gets alerts only for open or recently closed escalations, not the whole backlog. */
export async function dropStaleAlerts(db: Queryable, channel: ChannelName): Promise<void> {
  await db.query(
    `delete from countersign.alerts a using countersign.escalations e
     where e.id = a.escalation_id and channel = $1 and e.closed_at < now() - interval '1 day'
       and not exists (
         select from countersign.alerts where channel = $1 and event_id is null and (delivered_at is not null or failures > 0))`,
    [channel],
  );
}

export async function failingAlerts(
  db: Queryable,
  { name, types }: Subscription,
): Promise<{ count: number; cause: string } | undefined> {
  const { rows } = await db.query<{ count: number; cause: string }>(
    `select count(*) over ()::int, last_error as cause from countersign.alerts
     where channel = $1 and type = any ($2) and delivered_at is null and failures > 0 order by due_at desc limit 1`,
    [name, types],
  );
  return rows[0];
}
