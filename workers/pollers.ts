import { readFile } from 'node:fs/promises';
import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
  type WorkflowBundle,
} from '@temporalio/worker';
import type { Logger } from 'pino';
import { messageOf, refuse } from '../core/errors.ts';
import { packagePath } from '../core/package.ts';
import type { TemporalSettings } from '../runtime/settings.ts';

/** Made by `npm run build`. */
export const WORKFLOW_BUNDLE = packagePath('dist/workflow-bundle.js');

let installed = false;

export interface RunningWorker {
  /** Rejects if the worker stops unexpectedly. */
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
  // Temporal gives any work that a forced stop interrupts to the next worker.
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

export async function loadWorkflows({ withStacks }: { withStacks: boolean }): Promise<WorkflowBundle> {
  const bundle = { code: await readFile(WORKFLOW_BUNDLE, 'utf8') };
  return withStacks ? bundle : withoutStacks(bundle);
}

/** The SDK takes a stack trace for every promise that a workflow makes, which is a fifth of a worker's CPU. */
export function withoutStacks({ code }: WorkflowBundle): WorkflowBundle {
  // The SDK reads its version from the first line, and a new line would shift the source map. The sandbox has its own `Error`.
  return { code: code.replace('\n', '\nError.stackTraceLimit = 0; ') };
}

/** Temporal has one runtime for each process. Set it to use our logger, and to leave signal handling to us. */
function installRuntime(log: Logger): void {
  if (installed) return;
  installed = true;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ level, message, meta }) => {
      // Expected: the queues for slow checks and for runners have only activities.
      if (message.startsWith('No workflows registered')) return;
      const { error, taskToken, ...fields } = meta ?? {};
      log[level === 'ERROR' ? 'error' : 'warn']({ ...fields, err: error }, message);
    }),
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} } },
  });
}
