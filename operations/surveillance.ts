import type { SweepReport } from '../core/contract/surveillance.ts';
import { SWEEP_WORKFLOW } from '../core/task/messages.ts';
import type { Services } from '../runtime/services.ts';
import { listReports } from '../store/sweeps.ts';
import { answerOnce, type Call, identify, stableName } from './commands/idempotency.ts';
import { SWEEP_TIMEOUT } from './routines/schedules.ts';
import { runOnWorker } from './run-on-worker.ts';

const REPORTS_SHOWN = 20;

export function runSweep(call: Call): Promise<SweepReport> {
  const request = identify(call, 'sweep');
  // Named after the request, so a caller who lost the connection to a long sweep joins it again.
  const workflowId = `sweep-by-hand-${stableName(request)}`;
  return answerOnce(call, request, () =>
    runOnWorker(call.services, SWEEP_WORKFLOW, { workflowId, args: [], workflowExecutionTimeout: SWEEP_TIMEOUT }),
  );
}

export async function showSweeps({ db }: Services): Promise<{ items: SweepReport[] }> {
  return { items: await listReports(db, REPORTS_SHOWN) };
}
