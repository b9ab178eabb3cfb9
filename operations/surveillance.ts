import type { SweepReport } from '../core/contract/surveillance.ts';
import { listReports } from '../store/sweeps.ts';
import { SWEEP_WORKFLOW } from '../workflows/messages.ts';
import { answerOnce, type Call, identify, stableName } from './idempotency.ts';
import { runOnWorker } from './run-on-worker.ts';
import { SWEEP_TIMEOUT } from './schedules.ts';
import type { Services } from './services.ts';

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
