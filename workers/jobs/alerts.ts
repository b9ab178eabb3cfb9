import { excerpt } from '../../core/text.ts';
import { configuredChannels } from '../../operations/alerts/channels.ts';
import { post, SEND_TIMEOUT_MS } from '../../runtime/post.ts';
import type { Services } from '../../runtime/services.ts';
import {
  deleteLapsedSubscriptions,
  dropStaleAlerts,
  markSent,
  markUnsent,
  releaseChannel,
  renewSubscription,
  takeDueAlerts,
} from '../../store/alerts.ts';
import type { BackgroundJob } from './background-jobs.ts';

const GONE = 410;
const MAX_PAUSE_MS = 3_600_000;
const RENEW_EVERY_MS = 3_600_000;

/** One background job for each channel, so that a dead channel blocks no other. An alert is retried until a 2xx. */
export function alertJobs(services: Services): BackgroundJob[] {
  const { db, settings, log } = services;
  const senders = configuredChannels(settings).map((channel) => {
    const { name, perRound, perRequest } = channel;
    let state: 'new' | 'on' | 'gone' = 'new';

    async function run(stopping: AbortSignal): Promise<void> {
      if (state === 'gone') return;
      if (state === 'new') await dropStaleAlerts(db, name);
      state = 'on';
      const due = await takeDueAlerts(db, channel, perRound, SEND_TIMEOUT_MS * 2);
      if (due.length === 0) return;

      const requests = Array.from({ length: Math.ceil(due.length / perRequest) }, (_, index) =>
        due.slice(index * perRequest, (index + 1) * perRequest),
      );
      const pauses = await Promise.all(
        requests.map(async (alerts) => {
          const failure = await post(channel.request(alerts), stopping);
          if (!failure) return markSent(db, alerts).then(() => 0);
          if (failure.status === GONE) state = 'gone';
          log.warn({ channel: name, cause: failure.cause }, 'an alert could not be delivered yet');
          await markUnsent(db, alerts, excerpt(failure.cause, 300));
          return Math.min(failure.retryAfterMs ?? 0, MAX_PAUSE_MS);
        }),
      );
      await releaseChannel(db, name, Math.max(channel.pauseMs, ...pauses));
    }
    return { name: `send ${name} alerts`, everyMs: 250, run };
  });
  return [subscriptionJob(services), ...senders];
}

/** Runs every second until it has succeeded, since no verdict is queued before the first subscription. */
function subscriptionJob({ db, settings }: Services): BackgroundJob {
  let renewAt = 0;
  return {
    name: 'subscribe to events',
    everyMs: 1000,
    async run() {
      if (Date.now() < renewAt) return;
      for (const channel of configuredChannels(settings)) await renewSubscription(db, channel);
      await deleteLapsedSubscriptions(db);
      renewAt = Date.now() + RENEW_EVERY_MS;
    },
  };
}
