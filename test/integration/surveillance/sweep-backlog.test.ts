import { NativeConnection, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { NO_FINDINGS, sampleIds } from '../../../core/rules/sweep-findings.ts';
import { WORKFLOW_BUNDLE } from '../../../workers/pollers.ts';
import { startProduct, unique } from '../../support/product.ts';

const { operator, env, services, create, age } = await startProduct();

test('a sweep pages through a backlog, and misses none', async () => {
  const ids = [];
  for (let batch = 0; batch < 11; batch++) ids.push(...(await Promise.all(Array.from({ length: 10 }, () => create()))));
  await age(...ids);
  const report = await operator.sweep();
  expect([report.verified, report.examined, report.escalated.count, report.escalated.ids.length]).toEqual([
    true,
    110,
    110,
    100,
  ]);
  expect((await operator.escalations({ reason: 'unclaimed', limit: 200 })).items).toHaveLength(110);
});

// The real workflow on real Temporal. Its pages are scripted, since 5,500 real tasks would take minutes.
test('its history stays bounded: it continues as new, and keeps its count', async () => {
  const taskQueue = unique('queue');
  const connection = await NativeConnection.connect({ address: env.TEMPORAL_ADDRESS });
  const activities = {
    beginSweep: async (id) => ({ id }),
    sweepPage: async (_, cursor) => ({
      findings: { ...NO_FINDINGS, examined: 100, escalated: sampleIds(Array(100).fill(cursor)) },
      next: cursor === '54' ? null : `${Number(cursor) + 1}`,
    }),
    restoreSchedules: async () => sampleIds([]),
    runCanaries: async () => [],
    submitSweep: async (account) => account,
  };
  const worker = await Worker.create({
    connection,
    taskQueue,
    activities,
    workflowBundle: { codePath: WORKFLOW_BUNDLE },
  });
  const handle = await services.temporal.workflow.start('sweep', { taskQueue, workflowId: unique('sweep') });
  const account = await worker.runUntil(handle.result());
  await connection.close();

  expect([account.examined, account.escalated.count, account.escalated.ids.length]).toEqual([5500, 5500, 100]);
  const firstRun = await services.temporal.workflow.getHandle(handle.workflowId, handle.firstExecutionRunId).describe();
  expect([firstRun.status.name, firstRun.historyLength < 400]).toEqual(['CONTINUED_AS_NEW', true]);
});
