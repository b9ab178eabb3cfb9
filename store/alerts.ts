import type { EscalationView } from '../core/contract/responses.ts';
import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';

export type ChannelName = 'webhook' | 'slack';

export interface Alert {
  id: string;
  /** Stays the same across retries. */
  message_id: string;
  type: 'escalation.opened' | 'escalation.recovered';
  at: Timestamp;
  escalation: Pick<EscalationView, 'id' | 'task_id' | 'subject' | 'reason' | 'detail'>;
}

/** Leases the channel, so that one process sends at a time, and returns its due alerts. Empty if already leased. */
export async function takeDueAlerts(
  db: Queryable,
  channel: ChannelName,
  limit: number,
  leaseMs: number,
): Promise<Alert[]> {
  // Send a recovery only after its opening alert, or the last message received would say that the problem persists.
  const due = `channel = $1 and delivered_at is null and due_at <= now() and (type = 'escalation.opened' or not exists (
    select from countersign.alerts first
    where first.channel = $1 and first.delivered_at is null and first.escalation_id = a.escalation_id and first.id < a.id))`;
  const { rowCount } = await db.query(
    `update countersign.alert_channels set not_before = now() + $2 * interval '1 ms'
     where name = $1 and not_before <= now() and exists (select from countersign.alerts a where ${due})`,
    [channel, leaseMs],
  );
  if (!rowCount) return [];
  const { rows } = await db.query<Alert>(
    `select a.id, message_id, type, at,
       json_build_object('id', e.id::text, 'task_id', task_id, 'subject', subject, 'reason', reason, 'detail', detail) as escalation
     from countersign.alerts a join countersign.escalations e on e.id = a.escalation_id
     where ${due} order by failures, a.id limit $2`,
    [channel, limit],
  );
  return rows;
}

export async function releaseChannel(db: Queryable, channel: ChannelName, pauseMs: number): Promise<void> {
  await db.query(`update countersign.alert_channels set not_before = now() + $2 * interval '1 ms' where name = $1`, [
    channel,
    pauseMs,
  ]);
}

export async function markSent(db: Queryable, alerts: Alert[]): Promise<void> {
  await db.query('update countersign.alerts set delivered_at = now() where id = any ($1)', [
    alerts.map(({ id }) => id),
  ]);
}

/** The backoff doubles from one second up to ten minutes. Alerts are retried for ever. */
export async function markUnsent(db: Queryable, alerts: Alert[], cause: string): Promise<void> {
  await db.query(
    `update countersign.alerts
     set failures = failures + 1, last_error = $2, due_at = now() + least(2 ^ least(failures, 10), 600) * interval '1 s'
     where id = any ($1)`,
    [alerts.map(({ id }) => id), cause],
  );
}

/** A newly configured channel gets alerts only for open or recently closed escalations, not the whole backlog. */
export async function dropStaleAlerts(db: Queryable, channel: ChannelName): Promise<void> {
  await db.query(
    `delete from countersign.alerts a using countersign.escalations e
     where e.id = a.escalation_id and channel = $1 and e.closed_at < now() - interval '1 day'
       and not exists (select from countersign.alerts where channel = $1 and (delivered_at is not null or failures > 0))`,
    [channel],
  );
}

export async function failingAlerts(
  db: Queryable,
  channel: ChannelName,
): Promise<{ count: number; cause: string } | undefined> {
  const { rows } = await db.query<{ count: number; cause: string }>(
    `select count(*) over ()::int, last_error as cause from countersign.alerts
     where channel = $1 and delivered_at is null and failures > 0 order by due_at desc limit 1`,
    [channel],
  );
  return rows[0];
}
