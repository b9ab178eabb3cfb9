import { readFile } from 'node:fs/promises';
import { DefaultLogger, makeTelemetryFilterString, Runtime, type WorkflowBundle } from '@temporalio/worker';
import type { Logger } from 'pino';
import { packagePath } from '../core/package.ts';

/** Made by `npm run build`. */
export const WORKFLOW_BUNDLE = packagePath('dist/workflow-bundle.js');

export async function loadWorkflows({ withStacks }: { withStacks: boolean }): Promise<WorkflowBundle> {
  const bundle = { code: await readFile(WORKFLOW_BUNDLE, 'utf8') };
  return withStacks ? bundle : withoutStacks(bundle);
}

/** The SDK takes a stack trace for every promise that a workflow makes, which is a fifth of a worker's CPU. */
export function withoutStacks({ code }: WorkflowBundle): WorkflowBundle {
  // On the same line, so that the source map holds. The sandbox has an `Error` of its own.
  return { code: `Error.stackTraceLimit = 0; ${code}` };
}

let installed = false;

/** Temporal has one runtime in a process. It logs through ours, and leaves signals to us. */
export function installRuntime(log: Logger): void {
  if (installed) return;
  installed = true;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ level, message, meta }) => {
      // That is what the queues for slow checks and for runners are meant to be like.
      if (message.startsWith('No workflows registered')) return;
      const { error, taskToken, ...fields } = meta ?? {};
      log[level === 'ERROR' ? 'error' : 'warn']({ ...fields, err: error }, message);
    }),
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} } },
  });
}
