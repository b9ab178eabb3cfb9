// The loop for background work. It needs only Postgres, so it goes on while Temporal is down.
// A queued job runs at least once: it is leased while it runs, deleted when it has succeeded, and else retried for ever.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../core/errors.ts';
import { excerpt, storable } from '../core/text.ts';
import { durationMs } from '../core/time.ts';
import {
  dueKinds,
  finishJobs,
  type Job,
  type JobSelection,
  LEASE_MS,
  postponeJobs,
  renewLeases,
  takeJobs,
} from '../store/jobs.ts';
import type { Services } from './services.ts';

const POLL_EVERY = '250ms';
const DEFAULT_BACKOFF: Backoff = { from: '1s', to: '5s' };
/** How long a stopping process waits for queued jobs. One that takes longer is run again when its lease has ended. */
const STOP_GRACE_MS = 2000;

/** The delay before a retry doubles with each attempt, between these two durations. */
interface Backoff {
  from: string;
  to: string;
}

/** Runs in every process that lists it, and has no row. */
export interface PeriodicKind<Context = Services> {
  /** Follows "could not" in the log. */
  name: string;
  /** The pause after a run. A run that fails is retried sooner. */
  every: string;
  run(context: Context, stopping: AbortSignal): Promise<unknown>;
}

interface QueueOptions extends JobSelection {
  /** How many jobs, or batches, one process runs at once. Default: 1. */
  concurrency?: number;
  backoff?: Backoff;
  /** Asked before jobs are taken. */
  mayRun?(): Promise<boolean>;
}

interface SingleKind<Payload> extends QueueOptions {
  runJob(services: Services, job: Job<Payload>): Promise<unknown>;
}

export interface BatchKind<Payload> extends QueueOptions {
  batchSize: number;
  runBatch(services: Services, batch: Batch<Payload>): Promise<unknown>;
}

/** The jobs that are not retried count as done when `runBatch` returns. If it throws, they are all retried. */
export interface Batch<Payload> {
  jobs: Job<Payload>[];
  stopping: AbortSignal;
  /** Give no error for jobs that only have to wait. */
  retry(jobs: Job<Payload>[], error?: unknown): Promise<void>;
}

/** How a queued kind is run, without its name. */
export type Handling<Payload> = Omit<SingleKind<Payload>, 'kind'> | Omit<BatchKind<Payload>, 'kind'>;

type QueuedKind<Payload = unknown> = SingleKind<Payload> | BatchKind<Payload>;
export type JobKind = PeriodicKind | QueuedKind;

type Stop = () => Promise<void>;

export function startJobs(services: Services, kinds: JobKind[]): Stop {
  const poller = createPoller(
    services,
    kinds.filter((kind) => 'kind' in kind),
  );
  const stopPeriodic = startPeriodicJobs(services, [
    ...kinds.filter((kind) => 'every' in kind),
    { name: 'look for due jobs', every: POLL_EVERY, run: (_, stopping) => poller.poll(stopping) },
  ]);
  return async () => {
    await stopPeriodic();
    await Promise.race([poller.idle(), sleep(STOP_GRACE_MS, undefined, { ref: false })]);
  };
}

/** For a process without a database, this is the whole loop. */
export function startPeriodicJobs<Context extends { log: Logger }>(
  context: Context,
  kinds: PeriodicKind<Context>[],
): Stop {
  const stopping = new AbortController();
  const { signal } = stopping;
  // Every sleeping job listens to the signal, and Node would warn of a leak past ten.
  setMaxListeners(0, signal);
  const loops = kinds.map(async ({ name, every, run }) => {
    for (let failures = 0; !signal.aborted; ) {
      try {
        await run(context, signal);
        failures = 0;
      } catch (error) {
        failures++;
        context.log.warn({ cause: messageOf(error) }, `could not ${name}`);
      }
      const pauseMs = failures > 0 ? delayMs({ ...DEFAULT_BACKOFF, to: every }, failures) : durationMs(every);
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  });
  return async () => {
    stopping.abort();
    await Promise.all(loops);
  };
}

/** Runs one batch of due jobs now, for a caller that needs them done before it goes on. Returns how many it took. */
export async function runDueBatch<Payload>(
  services: Services,
  kind: BatchKind<Payload>,
  stopping: AbortSignal,
): Promise<number> {
  const jobs = await takeJobs<Payload>(services.db, kind, kind.batchSize);
  if (jobs.length > 0) await runLeased(services, kind, jobs, stopping);
  return jobs.length;
}

/** Each kind has its own slots, and a poll waits for none of them. So a slow or dead kind holds up no other. */
function createPoller(
  services: Services,
  kinds: QueuedKind[],
): { poll(stopping: AbortSignal): Promise<void>; idle(): Promise<unknown> } {
  const { db, log } = services;
  const names = kinds.map(({ kind }) => kind);
  const slotsInUse = new Map(kinds.map((kind) => [kind, 0]));
  const pending = new Set<Promise<void>>();

  function inBackground(kind: QueuedKind, slots: number, work: () => Promise<void>): void {
    const use = (more: number): unknown => slotsInUse.set(kind, (slotsInUse.get(kind) ?? 0) + more);
    use(slots);
    const done = work()
      .catch((error) => log.warn({ kind: kind.kind, cause: messageOf(error) }, 'a job could not be run yet'))
      .finally(() => {
        use(-slots);
        pending.delete(done);
      });
    pending.add(done);
  }

  async function takeBatches(kind: QueuedKind, count: number, stopping: AbortSignal): Promise<Job[][]> {
    if (stopping.aborted || (kind.mayRun && !(await kind.mayRun()))) return [];
    const size = batchSizeOf(kind);
    return inBatches(await takeJobs(db, kind, count * size, names), size);
  }

  /** After a full batch there may be more, so a backlog does not wait for the next poll. */
  async function drain(kind: QueuedKind, first: Job[], stopping: AbortSignal): Promise<void> {
    for (let jobs: Job[] | undefined = first; jobs; [jobs] = await takeBatches(kind, 1, stopping)) {
      const finished = await runLeased(services, kind, jobs, stopping);
      if (finished < batchSizeOf(kind)) return;
    }
  }

  function fillSlots(kind: QueuedKind, stopping: AbortSignal): void {
    const free = (kind.concurrency ?? 1) - (slotsInUse.get(kind) ?? 0);
    if (free <= 0) return;
    // The slots are reserved during the query, so that the next poll does not fill them too.
    inBackground(kind, free, async () => {
      for (const jobs of await takeBatches(kind, free, stopping))
        inBackground(kind, 1, () => drain(kind, jobs, stopping));
    });
  }

  return {
    async poll(stopping) {
      const due = names.length > 0 ? await dueKinds(db, names) : [];
      for (const kind of kinds) if (due.includes(kind.kind)) fillSlots(kind, stopping);
    },
    async idle() {
      while (pending.size > 0) await Promise.all(pending);
    },
  };
}

/** Runs jobs that have been taken, and deletes or postpones each. Returns how many are done. */
async function runLeased<Payload>(
  services: Services,
  kind: QueuedKind<Payload>,
  jobs: Job<Payload>[],
  stopping: AbortSignal,
): Promise<number> {
  const { db } = services;
  const open = new Set(jobs);
  const retry = async (failed: Job<Payload>[], error?: unknown): Promise<void> => {
    for (const job of failed) open.delete(job);
    const delays = failed.map(({ attempts }) => delayMs(kind.backoff ?? DEFAULT_BACKOFF, attempts));
    await postponeJobs(db, failed, delays, error === undefined ? undefined : storable(excerpt(messageOf(error), 300)));
  };
  // A renewal that fails only lets another process run the job too.
  const renewal = setInterval(() => renewLeases(db, [...open]).catch(() => {}), LEASE_MS / 3).unref();
  try {
    if ('runBatch' in kind) await kind.runBatch(services, { jobs, stopping, retry });
    else for (const job of jobs) await kind.runJob(services, job);
  } catch (error) {
    await retry([...open], error);
    throw error;
  } finally {
    clearInterval(renewal);
  }
  if (open.size > 0) await finishJobs(db, [...open]);
  return open.size;
}

export function inBatches<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

function batchSizeOf(kind: QueuedKind): number {
  return 'batchSize' in kind ? kind.batchSize : 1;
}

function delayMs({ from, to }: Backoff, attempts: number): number {
  return Math.min(durationMs(from) * 2 ** (attempts - 1), durationMs(to));
}
