import type { Escalation } from '../../core/task/escalations.ts';
import type { Services } from '../../runtime/services.ts';
import { setEscalation } from '../../store/escalations.ts';
import { type HealthName, readHealth } from '../../store/health.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Each failure here also explains the later ones, so only the first failing check raises an alert. */
const REASONS: [HealthName, Escalation['reason']][] = [
  ['workers', 'no_workers'],
  ['canaries', 'canary_failed'],
  ['surveillance', 'surveillance_late'],
];

/** Monitors surveillance using only Postgres. Opening an escalation sends the alert, and closing it the recovery. */
export function watchdogJob({ db }: Services): BackgroundJob {
  let suspected: HealthName | undefined;
  return {
    name: 'watch surveillance',
    everyMs: 5000,
    async run() {
      const causes = new Map((await readHealth(db)).map(({ name, cause }) => [name, cause]));
      const [failing] = REASONS.find(([name]) => causes.get(name)) ?? [];
      for (const [name, reason] of REASONS) {
        const cause = causes.get(name) ?? null;
        // Alert only after two failures in a row, so that restarting a worker raises no alert.
        if (cause === null || (name === failing && failing === suspected))
          await setEscalation(db, 'surveillance', reason, cause);
      }
      suspected = failing;
    },
  };
}
