import { randomUUID } from 'node:crypto';
import { count, listSome } from '../core/text.ts';
import { minClockOffset } from '../core/time.ts';
import { postgresAheadMs, workerClocks } from '../store/health.ts';
import type { Services } from './services.ts';

/** Clock skew matters: a command's five-second expiry is set by the server's clock and checked against Temporal's. */
const TOLERANCE_MS = 2000;
const DEADLINE_MS = 3000;
/** How long a reading of Temporal's clock is cached. Each reading starts a workflow, so failing callers share one. */
const READING_CACHE_MS = 10_000;

export const CLOCK_ADVICE = 'Synchronise the clocks of these machines, with NTP.';

interface Clock {
  name: string;
  aheadMs: number;
}

const temporalReadings = new WeakMap<Services, Promise<number>>();

/** Says which clocks differ from the rest, if any do. `self` names this process. */
export async function findClockFault(services: Services, self: string): Promise<string | undefined> {
  const [temporal, postgres, workers] = await Promise.all([
    temporalAheadMs(services),
    postgresAheadMs(services.db),
    workerClocks(services.db),
  ]);
  return describeClocks([
    { name: 'Temporal', aheadMs: temporal },
    { name: 'Postgres', aheadMs: postgres },
    { name: self, aheadMs: 0 },
    ...workers.map(({ host, clock_ahead_ms }) => ({ name: `a worker on ${host}`, aheadMs: postgres + clock_ahead_ms })),
  ]);
}

/** Like `findClockFault`, but only reports skew that makes this server's commands expire early. */
export async function findEarlyExpiry(services: Services): Promise<string | undefined> {
  return (await temporalAheadMs(services)) > TOLERANCE_MS ? findClockFault(services, 'the server') : undefined;
}

/** The clock that most others agree with is taken as correct. On a tie, the first wins. */
export function describeClocks(clocks: Clock[]): string | undefined {
  const groups = clocks.map((clock) =>
    clocks.filter(({ aheadMs }) => Math.abs(aheadMs - clock.aheadMs) <= TOLERANCE_MS),
  );
  const agreeing = groups.reduce((most, group) => (group.length > most.length ? group : most));
  const right = clocks[groups.indexOf(agreeing)] as Clock;
  const others = listSome([...new Set(agreeing.map(({ name }) => name))]);
  const faults = clocks
    .filter((clock) => !agreeing.includes(clock))
    .map(({ name, aheadMs }) => {
      const seconds = count(Math.round(Math.abs(aheadMs - right.aheadMs) / 1000), 'second');
      return `The clock of ${name} is ${seconds} ${aheadMs > right.aheadMs ? 'ahead of' : 'behind'} the others (${others}).`;
    });
  return [...new Set(faults)].join(' ') || undefined;
}

/** How far Temporal's clock is ahead of this process's. */
export function temporalAheadMs(services: Services): Promise<number> {
  const cached = temporalReadings.get(services);
  if (cached) return cached;
  const reading = services.temporal.withDeadline(Date.now() + DEADLINE_MS, () => readTemporalClock(services));
  const evict = (): boolean => temporalReadings.delete(services);
  temporalReadings.set(services, reading);
  reading.then(() => setTimeout(evict, READING_CACHE_MS).unref(), evict);
  return reading;
}

/** Temporal has no API for the time, so this reads the start time of a dummy workflow on a queue that nobody polls. */
async function readTemporalClock({ temporal, settings }: Services): Promise<number> {
  const sentAt = Date.now();
  const handle = await temporal.workflow.start('readClock', {
    workflowId: `clock:${randomUUID()}`,
    taskQueue: `${settings.taskQueue}-clock`,
    workflowExecutionTimeout: '1 minute',
    staticSummary: "Reads Temporal's clock, and does nothing",
  });
  const answeredAt = Date.now();
  const { startTime } = await handle.describe();
  // If deleting is not allowed, the workflow simply times out.
  await temporal.workflowService
    .deleteWorkflowExecution({ namespace: settings.namespace, workflowExecution: { workflowId: handle.workflowId } })
    .catch(() => {});
  return minClockOffset(startTime.getTime(), sentAt, answeredAt);
}
