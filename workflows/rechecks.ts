import { continueAsNew, proxyActivities } from '@temporalio/workflow';
import { Semaphore } from 'async-mutex';
import type { RecheckActivities } from '../activities/rechecks.ts';
import { look } from './checks.ts';
import { historyIsLong } from './history.ts';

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
