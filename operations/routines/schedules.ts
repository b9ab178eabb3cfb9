import {
  DAYS_OF_WEEK,
  MONTHS,
  ScheduleAlreadyRunning,
  type ScheduleHandle,
  ScheduleNotFoundError,
  type ScheduleOptions,
  type ScheduleSpec,
} from '@temporalio/client';
import { IANAZone } from 'luxon';
import pMap from 'p-map';
import { nextFiring, parseCron } from '../../core/contract/cron.ts';
import { messageOf } from '../../core/errors.ts';
import { summary } from '../../core/task/captions.ts';
import { ROUTINE_WORKFLOW } from '../../core/task/messages.ts';
import type { Routine } from '../../core/task/routine.ts';
import { excerpt, listSome } from '../../core/text.ts';
import { durationMs, type Timestamp, timestamp } from '../../core/time.ts';
import { explainFailure } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { ALLOW_PAUSES, transaction } from '../../store/database.ts';
import { setEscalation } from '../../store/escalations.ts';
import {
  listRoutines,
  lockRoutine,
  markScheduled,
  markUnscheduled,
  routinesToSchedule,
  type StoredRoutine,
} from '../../store/routines.ts';

const DEADLINE_MS = 5000;
const CONCURRENT_LOOKUPS = 8;
const ROUTINES_SHOWN = 3;

// A firing that is missed by more than this is left out, as crontab would. Temporal's default is a year.
const POLICIES = { overlap: 'SKIP', catchupWindow: '1 hour' } as const;

/** Allows for a firing that is in progress, and for a daylight saving change since the last firing. */
const FIRING_GRACE_MS = 2 * 3_600_000;

/** Updates a routine's Schedule to match its row. On failure, the row stores the cause and a worker retries. */
export async function scheduleRoutine(services: Services, id: string): Promise<boolean> {
  try {
    // Hold the row's lock, or an older revision could reach Temporal after a newer one.
    await transaction(
      services.db,
      async (tx) => {
        const routine = await lockRoutine(tx, id);
        if (!routine) return;
        if (routine.deleted_at === null) await putSchedule(services, routineSchedule(services, routine));
        else await ifScheduled(services, id, (handle) => handle.delete());
        await markScheduled(tx, routine);
      },
      ALLOW_PAUSES,
    );
    return true;
  } catch (error) {
    const cause = excerpt(messageOf(explainFailure(error) ?? error), 500);
    services.log.warn({ routine: id, cause }, 'a schedule could not be updated yet');
    // If Postgres is down this fails too, but the row's revisions still differ, so a worker retries.
    await markUnscheduled(services.db, id, cause).catch(() => {});
    return false;
  }
}

export async function scheduleChangedRoutines(services: Services): Promise<void> {
  for (const id of await routinesToSchedule(services.db)) await scheduleRoutine(services, id);
}

/** Fixes each Schedule that is missing, has stopped, or was paused or resumed in Temporal. Returns the routine ids. */
export async function restoreRoutines(services: Services): Promise<string[]> {
  const restored: string[] = [];
  for (const routine of await listRoutines(services.db)) {
    const { id, paused } = routine;
    const missed = missedFiring(routine, Date.now());
    const schedule = await ifScheduled(services, id, (handle) => handle.describe()).catch(() => undefined);
    if (schedule?.state.paused === paused && missed === null) continue;

    const fixed = await scheduleRoutine(services, id);
    if (fixed) restored.push(id);
    const fault = missed
      ? `should have fired at ${missed}, and did not`
      : !fixed && 'has a schedule that could not be restored';
    if (fault) await setEscalation(services.db, `routine:${id}`, 'routine_failing', `The routine ${id} ${fault}.`);
  }
  return restored;
}

export async function findUnscheduledRoutines(services: Services): Promise<string | undefined> {
  const found = await pMap(
    await listRoutines(services.db),
    async (routine) => ({ id: routine.id, fault: await findScheduleFault(services, routine) }),
    { concurrency: CONCURRENT_LOOKUPS },
  );
  const faulty = found.filter(({ fault }) => fault);
  const sentences = faulty.slice(0, ROUTINES_SHOWN).map(({ id, fault }) => `${id} ${fault}.`);
  const rest = faulty.slice(ROUTINES_SHOWN).map(({ id }) => id);
  return [...sentences, ...(rest.length > 0 ? [`See also ${listSome(rest)}.`] : [])].join(' ') || undefined;
}

/** Like `recordedScheduleFault`, but also asks Temporal, which may have lost the Schedule. */
export async function findScheduleFault(services: Services, routine: StoredRoutine): Promise<string | undefined> {
  const recorded = recordedScheduleFault(routine);
  if (recorded) return recorded;
  const schedule = await ifScheduled(services, routine.id, (handle) => handle.describe());
  if (!schedule) return 'has no Schedule, so it does not fire: Temporal has lost it, and the next sweep restores it';
  return schedule.state.paused && !routine.paused
    ? 'does not fire: its Schedule was paused in Temporal, and the next sweep resumes it'
    : undefined;
}

/** The fault of the routine's Schedule, as recorded in the ledger. */
export function recordedScheduleFault({
  revision,
  scheduled_revision,
  schedule_error,
}: StoredRoutine): string | undefined {
  if (revision === scheduled_revision && schedule_error === null) return undefined;
  const fault =
    scheduled_revision === 0 ? 'has no Schedule, so it does not fire' : 'has a Schedule that is out of date';
  return `${fault}: ${schedule_error ?? 'no worker has made it yet'}`;
}

/** The time of a missed firing, or null. Uses the ledger, since a stopped Schedule can still show a next run. */
export function missedFiring(routine: StoredRoutine, now: number): Timestamp | null {
  if (routine.paused) return null;
  const due = firingAfter(routine, Date.parse(routine.quiet_since));
  return due + FIRING_GRACE_MS < now ? timestamp(due) : null;
}

/** The routine's first firing after `since`. NaN in a zone that this Node does not know, which `doctor` reports. */
export function firingAfter(
  { cron, every, time_zone }: Pick<Routine, 'cron' | 'every' | 'time_zone'>,
  since: number,
): number {
  if (cron === null) {
    const interval = durationMs(every ?? '');
    return (Math.floor(since / interval) + 1) * interval;
  }
  const zone = IANAZone.create(time_zone);
  const offsetAt = (time: number): number => zone.offset(time) * 60_000;
  if (Number.isNaN(offsetAt(since))) return Number.NaN;
  const onTheClock = nextFiring(parseCron(cron), since + offsetAt(since));
  // The zone's offset may have changed by then.
  return onTheClock - offsetAt(onTheClock - offsetAt(onTheClock - offsetAt(since)));
}

function routineSchedule(
  { settings }: Services,
  { id, job, cron, every, time_zone, paused }: Routine,
): ScheduleOptions {
  return {
    scheduleId: `routine:${id}`,
    spec: cron === null ? { intervals: [{ every: durationMs(every ?? '') }] } : cronSpec(cron, time_zone),
    action: {
      type: 'startWorkflow',
      workflowType: ROUTINE_WORKFLOW,
      workflowId: `routine:${id}`,
      args: [id, 'schedule'],
      taskQueue: settings.taskQueue,
      // A long timeout, since a firing has to wait while no worker is running.
      workflowExecutionTimeout: '7 days',
      staticSummary: summary(job.title),
    },
    state: { paused, note: cron ?? `every ${every}` },
  };
}

export function cronSpec(cron: string, timezone: string): ScheduleSpec {
  const calendars = parseCron(cron).map(({ minutes, hours, days, months, weekdays }) => ({
    minute: minutes,
    hour: hours,
    dayOfMonth: days,
    month: MONTHS.filter((_, index) => months.includes(index + 1)),
    dayOfWeek: DAYS_OF_WEEK.filter((_, index) => weekdays.includes(index)),
  }));
  return { calendars, timezone };
}

export function putSchedule({ temporal }: Services, schedule: ScheduleOptions): Promise<void> {
  const { scheduleId, spec, action, state = {} } = schedule;
  return temporal.withDeadline(Date.now() + DEADLINE_MS, async () => {
    try {
      await temporal.schedule.create({ ...schedule, policies: POLICIES });
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      await temporal.schedule.getHandle(scheduleId).update(() => ({ spec, action, state, policies: POLICIES }));
    }
  });
}

async function ifScheduled<Result>(
  { temporal }: Services,
  routineId: string,
  act: (handle: ScheduleHandle) => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await temporal.withDeadline(Date.now() + DEADLINE_MS, () =>
      act(temporal.schedule.getHandle(`routine:${routineId}`)),
    );
  } catch (error) {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  }
}
