import { ALERT_TYPES } from '../../core/contract/notifications.ts';
import { type Batch, type BatchKind, inBatches } from '../../runtime/jobs.ts';
import { post } from '../../runtime/post.ts';
import type { Services } from '../../runtime/services.ts';
import {
  type Alert,
  deleteLapsedSubscriptions,
  deleteOldAlerts,
  jobKindsOf,
  openChannel,
  pauseChannel,
  readAlerts,
  renewSubscription,
  takeTurn,
} from '../../store/alerts.ts';
import { transaction } from '../../store/database.ts';
import { setEscalation } from '../../store/escalations.ts';
import { type Channel, configuredChannels } from './channels.ts';

const GONE = 410;
const MAX_PAUSE_MS = 3_600_000;
const RETRIED_FOR_DAYS = 7;
/** For alerts that no process sends: their channel is not set up, or was taken out of the settings. */
const UNSENT_FOR_DAYS = 30;

const ALL_KINDS = (['webhook', 'slack'] as const).flatMap((name) => jobKindsOf({ name, types: ALERT_TYPES }));

/** Each channel has its own kinds of jobs, so that a dead channel blocks no other. An alert is retried until a 2xx. */
export function alertSenders(services: Services): BatchKind<unknown>[] {
  return configuredChannels(services.settings).flatMap((channel) => sendersOf(services, channel));
}

/** Keeps this process's channels subscribed, and the queue of every channel bounded. */
export async function maintainChannels(services: Services): Promise<void> {
  const { db, settings } = services;
  for (const channel of configuredChannels(settings)) {
    await renewSubscription(db, channel);
    await dropUndelivered(services, channel);
  }
  await deleteLapsedSubscriptions(db, UNSENT_FOR_DAYS);
  await deleteOldAlerts(db, ALL_KINDS, UNSENT_FOR_DAYS);
}

/** The escalation is an alert too, so the channel learns what it has missed if it ever answers again. */
function dropUndelivered({ db }: Services, channel: Channel): Promise<void> {
  return transaction(db, async (tx) => {
    const newest = await deleteOldAlerts(tx, jobKindsOf(channel), RETRIED_FOR_DAYS);
    if (!newest) return;
    const detail =
      `The ${channel.name} channel has missed alerts up to ${newest}: each is dropped after ${RETRIED_FOR_DAYS} days ` +
      'without a delivery. "countersign doctor" names the fault, and the events of each task still have what happened.';
    await setEscalation(tx, `alerts:${channel.name}`, 'alerts_dropped', detail);
  });
}

function sendersOf({ db, log }: Services, channel: Channel): BatchKind<unknown>[] {
  const { name, perRound, perRequest, pauseMs } = channel;
  let isOpen = false;
  let isGone = false;

  async function mayRun(): Promise<boolean> {
    if (!isOpen) await openChannel(db, name);
    isOpen = true;
    return !isGone && takeTurn(db, name, pauseMs);
  }

  async function send(alerts: Alert[], { jobs, stopping, retry }: Batch<unknown>): Promise<void> {
    const failure = await post(channel.request(alerts), stopping);
    const pause = Math.max(pauseMs, Math.min(failure?.retryAfterMs ?? 0, MAX_PAUSE_MS));
    if (pause > 0) await pauseChannel(db, name, pause);
    if (!failure) return;
    if (failure.status === GONE) isGone = true;
    log.warn({ channel: name, cause: failure.cause }, 'an alert could not be delivered yet');
    await retry(
      jobs.filter((job) => alerts.some(({ id }) => id === job.id)),
      failure.cause,
    );
  }

  async function runBatch(_: Services, batch: Batch<unknown>): Promise<void> {
    const alerts = await readAlerts(db, batch.jobs);
    await Promise.all(inBatches(alerts, perRequest).map((some) => send(some, batch)));
  }

  const backoff = { from: '1s', to: '10m' };
  return jobKindsOf(channel).map((kind) => ({ kind, batchSize: perRound, backoff, mayRun, runBatch }));
}
