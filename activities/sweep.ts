import type { Canary, SweepAccount, SweepFindings, SweepReport, Tally } from '../core/contract/surveillance.ts';
import { tally } from '../core/rules/sweep-findings.ts';
import { timestamp } from '../core/time.ts';
import { recordAudit } from '../operations/audit/audit.ts';
import { lateAfterNextSweep, putSurveillanceSchedule, restoreRoutines } from '../operations/routines/schedules.ts';
import { backfill } from '../operations/search/search.ts';
import { runCanaries, verifySweep } from '../operations/surveillance/canaries.ts';
import { sweepPage } from '../operations/surveillance/sweep.ts';
import type { Services } from '../runtime/services.ts';
import { postponeLateness } from '../store/health.ts';
import { insertSweep, listReports, markFinished, type Sweep, saveAccount } from '../store/sweeps.ts';
import { withHeartbeats } from './timing.ts';

export interface SweepActivities {
  beginSweep(id: string): Promise<Sweep>;
  sweepPage(sweep: Sweep, cursor: string): Promise<{ findings: SweepFindings; next: string | null }>;
  restoreSchedules(): Promise<Tally>;
  runCanaries(sweepId: string): Promise<Canary[]>;
  submitSweep(account: Omit<SweepAccount, 'finished_at'>): Promise<SweepReport>;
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
        // Or a sweep by hand would turn the watchdog green over a schedule that is still paused or gone.
        await putSurveillanceSchedule(services, cron);
        return tally(await restoreRoutines(services));
      }),
    runCanaries: (sweepId) => withHeartbeats(() => runCanaries(services, sweepId)),

    submitSweep: (account) =>
      withHeartbeats(async () => {
        const memory = await backfill(services);
        await saveAccount(db, { ...account, memory, finished_at: timestamp(Date.now()) });
        await verifySweep(services, account);
        await markFinished(db, account.id);
        await postponeLateness(db, lateAfterNextSweep(cron));
        await recordAudit(services);
        const [report] = await listReports(db, 1, account.id);
        return report as SweepReport;
      }),
  };
}
