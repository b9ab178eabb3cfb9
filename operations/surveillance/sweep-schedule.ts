// The Temporal Schedule that starts each sweep.
import { nextFiring, parseCron } from '../../core/contract/cron.ts';
import { SWEEP_WORKFLOW } from '../../core/task/messages.ts';
import { type Timestamp, timestamp } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { registerSurveillance } from '../../store/health.ts';
import { cronSpec, putSchedule } from '../routines/schedules.ts';

const MAX_SWEEP_GRACE_MS = 15 * 60_000;
export const SWEEP_TIMEOUT = '1 hour';

export function surveillanceScheduleId({ settings }: Services): string {
  return `${settings.taskQueue}-surveillance`;
}

/** Called when a worker starts. If a sweep is already late, runs it at once. */
export async function scheduleSurveillance(services: Services, cron: string): Promise<void> {
  const { late } = await registerSurveillance(services.db, cron, lateAfterNextSweep(cron));
  await putSurveillanceSchedule(services, cron);
  if (late) await services.temporal.schedule.getHandle(surveillanceScheduleId(services)).trigger('SKIP');
}

export async function putSurveillanceSchedule(services: Services, cron: string): Promise<void> {
  await putSchedule(services, {
    scheduleId: surveillanceScheduleId(services),
    spec: cronSpec(cron, 'UTC'),
    // The timeout is what keeps a hung sweep from suppressing every later one.
    action: {
      type: 'startWorkflow',
      workflowType: SWEEP_WORKFLOW,
      workflowId: 'sweep',
      taskQueue: services.settings.taskQueue,
      workflowExecutionTimeout: SWEEP_TIMEOUT,
    },
    state: { paused: false, note: cron },
  });
}

/** When the next sweep counts as late: when the following one is due, or after fifteen minutes if that is sooner. */
export function lateAfterNextSweep(cron: string): Timestamp {
  const calendars = parseCron(cron);
  const next = nextFiring(calendars, Date.now());
  return timestamp(Math.min(nextFiring(calendars, next), next + MAX_SWEEP_GRACE_MS));
}
