// The sweep, and the rechecks of `holds_for` that each sweep starts.
import { continueAsNew, proxyActivities, uuid4 } from '@temporalio/workflow';
import { Semaphore } from 'async-mutex';
import type { RecheckActivities, SweepActivities } from '../activities/surveillance.ts';
import type { SweepFindings, SweepReport } from '../core/contract/surveillance.ts';
import { addFindings, NO_FINDINGS } from '../core/rules/sweep-findings.ts';
import { look } from './checks.ts';
import { historyIsLong } from './history.ts';

const PAGES_PER_RUN = 50;

const { beginSweep, sweepPage, restoreSchedules, runCanaries, submitSweep } = proxyActivities<SweepActivities>({
  startToCloseTimeout: '10m',
  heartbeatTimeout: '15s',
  retry: { maximumInterval: '30s' },
});

/** How far a sweep had come when it continued as new. */
interface SweepProgress {
  sweep: Awaited<ReturnType<SweepActivities['beginSweep']>>;
  cursor: string;
  findings: SweepFindings;
}

export async function sweep(progress?: SweepProgress): Promise<SweepReport> {
  const current = progress?.sweep ?? (await beginSweep(`sweep-${uuid4().slice(0, 13)}`));
  let findings = progress?.findings ?? NO_FINDINGS;
  let cursor: string | null = progress?.cursor ?? '0';

  for (let pages = 0; cursor !== null; pages++) {
    if (pages === PAGES_PER_RUN) return continueAsNew<typeof sweep>({ sweep: current, cursor, findings });
    const page: Awaited<ReturnType<typeof sweepPage>> = await sweepPage(current, cursor);
    findings = addFindings(findings, page.findings);
    cursor = page.next;
  }

  const [routines_restored, canaries] = await Promise.all([restoreSchedules(), runCanaries(current.id)]);
  return submitSweep({ id: current.id, started_at: current.started_at, ...findings, routines_restored, canaries });
}

/** Few enough to leave the workers' slots to the verdicts that agents are waiting for. */
const CONCURRENT_TASKS = 4;

const { listDueRechecks, planRecheck, recordRecheck } = proxyActivities<RecheckActivities>({
  startToCloseTimeout: '30s',
  retry: { maximumInterval: '30s' },
});

/** Checks each criterion with `holds_for` again, until none is due. The ledger knows how far it has come. */
export async function rechecks(): Promise<void> {
  const slots = new Semaphore(CONCURRENT_TASKS);
  while (!historyIsLong()) {
    const page = await listDueRechecks();
    if (page.length === 0) return;
    await Promise.all(page.map((due) => slots.runExclusive(() => recheck(due))));
  }
  await continueAsNew<typeof rechecks>();
}

async function recheck(due: Parameters<typeof planRecheck>[0]): Promise<void> {
  const checked = await look(await planRecheck(due), `Recheck ${due.task_id}`);
  await recordRecheck(due, Object.fromEntries(checked.map(({ position, check }) => [position, check])));
}
