import type { Health } from '../core/contract/responses.ts';
import { count } from '../core/text.ts';
import { failingAlerts } from '../store/alerts.ts';
import { configuredChannels } from './alerts/delivery.ts';
import { checkHealth, healthOf, isPolled, probe } from './health.ts';
import type { Services } from './services.ts';
import { requireCurrentSchema } from './setup.ts';
import { probeSource } from './source-checks.ts';

/** All of /healthz, and what is too slow or too private for it. */
export async function diagnose(services: Services): Promise<Health> {
  const { db, settings } = services;
  const [health, ...others] = await Promise.all([
    checkHealth(services),
    probe(
      'task queue',
      'Give the server and the workers the same Temporal namespace and COUNTERSIGN_TASK_QUEUE.',
      async () => ((await isPolled(services)) ? undefined : `Temporal lists no poller of "${settings.taskQueue}".`),
    ),
    probe('migrations', 'Run "countersign migrate", and the same version everywhere.', () =>
      requireCurrentSchema(services),
    ),
    ...Object.keys(settings.sourceUrls).map((variable) => probeSource(services, variable)),
    ...configuredChannels(settings).map(({ name }) =>
      probe(
        `${name} alerts`,
        'Mend the endpoint, or correct its URL and restart. Nothing is lost meanwhile.',
        async () => {
          const failing = await failingAlerts(db, name);
          return failing && `${count(failing.count, 'alert')} not delivered: ${failing.cause}`;
        },
      ),
    ),
  ]);
  return healthOf([...health.checks, ...others]);
}
