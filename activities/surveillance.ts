import type { Canary, IdSample, SweepFindings, SweepReport, UnverifiedReport } from '../core/contract/surveillance.ts';
import { sampleIds } from '../core/rules/sweep-findings.ts';
import type { CheckRequest } from '../core/task/check-request.ts';
import type { ChecksByPosition } from '../core/task/holds-for.ts';
import { timestamp } from '../core/time.ts';
import { recordAudit } from '../operations/audit/audit.ts';
import { applyRetention } from '../operations/erasure/retention.ts';
import { restoreRoutines } from '../operations/routines/schedules.ts';
import { backfill } from '../operations/search/search.ts';
import { escalateCutOverFault } from '../operations/sql-agents/task-table.ts';
import { runCanaries, verifySweep } from '../operations/surveillance/canaries.ts';
import { planRecheck, recordRecheck, runRechecks } from '../operations/surveillance/rechecks.ts';
import { sweepPage } from '../operations/surveillance/sweep.ts';
import { lateAfterNextSweep, putSurveillanceSchedule } from '../operations/surveillance/sweep-schedule.ts';
import type { Services } from '../runtime/services.ts';
import { setSweepDeadline } from '../store/health.ts';
import { type DueRecheck, dueRechecks } from '../store/rechecks.ts';
import { insertSweep, listReports, markFinished, type Sweep, saveReport } from '../store/sweeps.ts';
import { withHeartbeats } from './heartbeats.ts';

const RECHECKS_PER_PAGE = 20;

export interface SweepActivities {
  beginSweep(id: string): Promise<Sweep>;
  sweepPage(sweep: Sweep, cursor: string): Promise<{ findings: SweepFindings; next: string | null }>;
  restoreSchedules(): Promise<IdSample>;
  runCanaries(sweepId: string): Promise<Canary[]>;
  submitSweep(unverified: Omit<UnverifiedReport, 'finished_at'>): Promise<SweepReport>;
}

export function sweepActivities(services: Services, cron: string): SweepActivities {
  const { db, settings } = services;
  return {
    beginSweep(id) {
      const now = Date.now();
      return insertSweep(db, { id, started_at: timestamp(now), idle_before: timestamp(now - settings.stuckAfterMs) });
    },
    sweepPage: (sweep, cursor) => withHeartbeats(() => sweepPage(services, sweep, cursor)),
    restoreSchedules: () =>
      withHeartbeats(async () => {
        // Otherwise a manual sweep would make the watchdog report healthy while the Schedule is paused or deleted.
        await putSurveillanceSchedule(services, cron);
        return sampleIds(await restoreRoutines(services));
      }),
    runCanaries: (sweepId) => withHeartbeats(() => runCanaries(services, sweepId)),

    submitSweep: (unverified) =>
      withHeartbeats(async () => {
        const [memory, rechecks] = await Promise.all([backfill(services), runRechecks(services)]);
        await escalateCutOverFault(services);
        const retention = settings.retentionMs ? await applyRetention(services, settings.retentionMs) : undefined;
        await saveReport(db, { ...unverified, memory, rechecks, retention, finished_at: timestamp(Date.now()) });
        await verifySweep(services, unverified);
        await markFinished(db, unverified.id);
        await setSweepDeadline(db, lateAfterNextSweep(cron));
        await recordAudit(services);
        const [report] = await listReports(db, 1, unverified.id);
        return report as SweepReport;
      }),
  };
}

export interface RecheckActivities {
  listDueRechecks(): Promise<DueRecheck[]>;
  /** Separate from the list, since a page of tasks could exceed Temporal's payload limit. */
  planRecheck(due: DueRecheck): Promise<CheckRequest>;
  recordRecheck(due: DueRecheck, found: ChecksByPosition): Promise<void>;
}

export function recheckActivities(services: Services): RecheckActivities {
  return {
    listDueRechecks: () => dueRechecks(services.db, RECHECKS_PER_PAGE),
    planRecheck: (due) => planRecheck(services, due),
    recordRecheck: (due, found) => recordRecheck(services, due, found),
  };
}
