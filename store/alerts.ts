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
import { idsOf, type Job } from './jobs.ts';

export type ChannelName = 'webhook' | 'slack';

/** A channel, and the alerts that it is sent. */
interface Subscription {
  name: ChannelName;
  types: readonly AlertType[];
}

export type EscalationFacts = Omit<EscalationReport, 'url'>;
export type TaskFacts = Omit<TaskReport, 'url' | 'verdict'> & { amended_by: string[] };

export type Alert = {
  /** The id of its job. */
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

/** The kinds of the channel's jobs, as the triggers in schema/current/6_jobs.sql name them. */
export function jobKindsOf({ name, types }: Subscription): string[] {
  return name === 'slack' ? [name] : types.map((type) => `${name}:${type}`);
}

/** Reads the jobs' texts from the ledger, so that an alert has none that was redacted while it waited. */
export async function readAlerts(db: Queryable, jobs: Job[]): Promise<Alert[]> {
  const { rows } = await db.query<Alert>(
    `select job.id, a.message_id, a.type, job.created_at as at,
       case when e.id is not null then json_build_object(
         'id', e.id::text, 'task_id', e.task_id, 'subject', subject, 'reason', reason, 'detail', detail,
         'title', coalesce(t.title, r.job ->> 'title'), 'agent', coalesce(a.agent, r.job ->> 'agent')) end as escalation,
       case when event.id is not null then ${taskFacts('a.agent', 'a.correction_task_id')} end as task
     from countersign.jobs job
     cross join jsonb_to_record(payload) a (
       type text, message_id text, escalation_id bigint, event_id bigint, task_id text, agent text, correction_task_id text)
     left join countersign.escalations e on e.id = a.escalation_id
     left join countersign.routines r on r.id = substring(e.subject from '^routine:(.*)')
     left join countersign.events event on event.id = a.event_id
     left join countersign.tasks t on t.id = a.task_id
     where job.id = any ($1) and (e.id is not null or event.id is not null) order by job.id`,
    [idsOf(jobs)],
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

/** Stops queueing events for a webhook that was taken out of the settings. */
export async function deleteLapsedSubscriptions(db: Queryable, days: number): Promise<void> {
  await db.query('delete from countersign.alert_subscriptions where renewed_at < now() - make_interval(days => $1)', [
    days,
  ]);
}

/** Keeps the alerts of open escalations, which still ask for something. Returns when the newest deleted one was queued. */
export async function deleteOldAlerts(db: Queryable, kinds: string[], days: number): Promise<Timestamp | null> {
  const { rows } = await db.query<{ newest: Timestamp | null }>(
    `with deleted as (
       delete from countersign.jobs
       where kind = any ($1) and created_at < now() - make_interval(days => $2) and not exists (
         select from countersign.escalations e where e.id = (payload ->> 'escalation_id')::bigint and closed_at is null)
       returning created_at)
     select max(created_at) as newest from deleted`,
    [kinds, days],
  );
  return rows[0]?.newest ?? null;
}

/** A channel that is used for the first time gets only open or recently closed escalations, not the whole backlog. */
export async function openChannel(db: Queryable, channel: ChannelName): Promise<void> {
  await db.query(
    `with opened as (update countersign.alert_channels set is_used = true where name = $1 and not is_used returning name)
     delete from countersign.jobs using opened, countersign.escalations e
     where split_part(kind, ':', 1) = opened.name and e.id::text = payload ->> 'escalation_id'
       and e.closed_at < now() - interval '1 day'`,
    [channel],
  );
}

/** False while the channel is paused. Otherwise starts a pause of `pauseMs`, in which no other process sends. */
export async function takeTurn(db: Queryable, channel: ChannelName, pauseMs: number): Promise<boolean> {
  const isFree = 'name = $1 and not_before <= now()';
  const { rowCount } = await (pauseMs === 0
    ? db.query(`select from countersign.alert_channels where ${isFree}`, [channel])
    : db.query(`update countersign.alert_channels set not_before = now() + $2 * interval '1 ms' where ${isFree}`, [
        channel,
        pauseMs,
      ]));
  return rowCount === 1;
}

export async function pauseChannel(db: Queryable, channel: ChannelName, pauseMs: number): Promise<void> {
  await db.query(
    `update countersign.alert_channels set not_before = greatest(not_before, now() + $2 * interval '1 ms') where name = $1`,
    [channel, pauseMs],
  );
}
