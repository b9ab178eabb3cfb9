import type { Health, HealthCheck } from '../core/contract/responses.ts';
import { count } from '../core/text.ts';
import { timestamp } from '../core/time.ts';
import { failingAlerts } from '../store/alerts.ts';
import { SOURCE_VARIABLE_PREFIX, WRITABLE_TABLES } from '../store/sources.ts';
import { configuredChannels } from './alerts/delivery.ts';
import { checkHealth, healthOf, isPolled, probe } from './health.ts';
import type { Services } from './services.ts';
import { requireCurrentSchema } from './setup.ts';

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

function probeSource({ sources }: Services, variable: string): Promise<HealthCheck> {
  const source = variable.slice(SOURCE_VARIABLE_PREFIX.length).toLowerCase();
  return probe(
    `source ${source}`,
    `Set ${variable} to a database that is up, as a login role that has only SELECT.`,
    async () => {
      const values = { task_id: '', started_at: timestamp(Date.now()) };
      const answer = await sources.query({ source, sql: WRITABLE_TABLES, values, timeoutMs: 5000, rows: 1 });
      if ('problem' in answer) return answer.message;
      return answer.rows[0] && `Its role may write to ${answer.rows[0][0]}.`;
    },
  );
}
