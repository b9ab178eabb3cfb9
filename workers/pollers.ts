import { NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker';
import type { Logger } from 'pino';
import { messageOf, refuse } from '../core/errors.ts';
import type { TemporalSettings } from '../runtime/settings.ts';
import { installRuntime } from './runtime.ts';

export interface RunningWorker {
  /** Rejects if the worker ends by itself. */
  finished: Promise<unknown>;
  stop(): Promise<void>;
}

/** Polls some task queues over one connection. */
export async function startPollers(
  { temporal, namespace }: TemporalSettings,
  log: Logger,
  queuesFor: (stopping: AbortSignal) => WorkerOptions[],
): Promise<RunningWorker & { isRunning(): boolean }> {
  installRuntime(log);
  const connection = await NativeConnection.connect(temporal).catch((error) =>
    refuse('unavailable', `Temporal is not answering at ${temporal.address}: ${messageOf(error)}`),
  );
  const shared = { connection, namespace, shutdownGraceTime: '2s', shutdownForceTime: '5s' } as const;
  const stopping = new AbortController();
  const queues = queuesFor(stopping.signal);
  const workers = await Promise.all(queues.map((options) => Worker.create({ ...shared, ...options })));
  const runs = workers.map((worker) => worker.run());
  const running = (): Worker[] => workers.filter((worker) => worker.getState() === 'RUNNING');
  const finished = Promise.all(runs);
  // What a forced stop cuts short, Temporal gives to the next worker.
  finished.catch((error) => log.warn({ cause: messageOf(error) }, 'the worker did not stop cleanly'));
  return {
    finished,
    isRunning: () => running().length === workers.length,
    async stop() {
      stopping.abort();
      for (const worker of running()) worker.shutdown();
      await Promise.allSettled(runs);
      await connection.close().catch(() => {});
    },
  };
}
