import type { Audit, AuditQuery } from '../../core/contract/audit.ts';
import { scoreAudit } from '../../core/rules/audit.ts';
import { scorePeriods } from '../../core/rules/audit-periods.ts';
import { MAX_MISSED_OCCURRENCES } from '../../core/task/routine.ts';
import { timestamp } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { auditHistory, labelFacts, ledgerFacts, periodFacts, saveScores } from '../../store/audit.ts';
import { type DailyVerdicts, verdictsByDay } from '../../store/counters.ts';
import { readHealth } from '../../store/health.ts';
import { countRechecks } from '../../store/rechecks.ts';
import { listRoutines, type StoredRoutine } from '../../store/routines.ts';
import { countEmbeddings } from '../../store/search.ts';
import { listReports } from '../../store/sweeps.ts';
import { missedFiring } from '../routines/schedules.ts';
import { auditMarkdown } from './markdown.ts';
import { periodsSince } from './periods.ts';

const DAYS_SHOWN = 30;

export interface AuditWithTrend {
  audit: Audit;
  days: DailyVerdicts[];
}

/** Audits the ledger, and adds the scores to the audit history if they have changed. */
export async function recordAudit(services: Services): Promise<Audit> {
  const audit = await auditLedger(services);
  await saveScores(services.db, audit);
  return { ...audit, history: await auditHistory(services.db) };
}

/** Audits every task and routine, or those with a label. */
export async function auditLedger({ db, settings, embedder }: Services, label?: string): Promise<Audit> {
  const now = Date.now();
  const stuckBefore = timestamp(now - settings.stuckAfterMs);
  const [facts, routines, health, [lastSweep], memory, rechecks] = await Promise.all([
    label ? labelFacts(db, label, stuckBefore) : ledgerFacts(db, stuckBefore),
    listRoutines(db, label),
    readHealth(db),
    listReports(db, 1),
    label ? null : countEmbeddings(db, embedder.model),
    label ? undefined : countRechecks(db),
  ]);
  const causes = health.flatMap(({ cause }) => cause ?? []);
  const stuck = facts.suspects.stuck_loops.ids;
  return scoreAudit(
    {
      ...facts,
      memory,
      rechecks,
      routines: routines.map((routine) => ({ id: routine.id, health: healthOf(routine, stuck) })),
      surveillance: {
        ok: causes.length === 0,
        cause: causes.join(' ') || null,
        last_sweep_at: lastSweep?.finished_at ?? null,
      },
    },
    now,
  );
}

export async function showAuditWithTrend(services: Services): Promise<AuditWithTrend> {
  const [audit, days] = await Promise.all([recordAudit(services), verdictsByDay(services.db, DAYS_SHOWN)]);
  return { audit, days };
}

function healthOf(routine: StoredRoutine, stuck: string[]): Audit['routines'][number]['health'] {
  const { missed, paused, current_task_id, schedule_error } = routine;
  if (missed >= MAX_MISSED_OCCURRENCES || schedule_error !== null || missedFiring(routine, Date.now()))
    return 'failing';
  if (current_task_id !== null && stuck.includes(current_task_id)) return 'stuck';
  return paused ? 'paused' : 'healthy';
}

/** Audits the whole ledger or, with `since`, a period beside the one before. `label` narrows either. */
export async function showAudit(services: Services, query: AuditQuery): Promise<Audit> {
  const audit = { ...(await auditPart(services, query)), label: query.label };
  return query.markdown ? { ...audit, markdown: auditMarkdown(audit) } : audit;
}

/** Only an audit of the whole ledger adds to the history of scores. */
async function auditPart(services: Services, query: AuditQuery): Promise<Audit> {
  const { since, label, time_zone: timeZone = 'UTC', date_order: dateOrder } = query;
  if (since === undefined) return label ? auditLedger(services, label) : recordAudit(services);
  const now = Date.now();
  const periods = periodsSince(since, { timeZone, dateOrder }, now);
  const stuckBefore = timestamp(now - services.settings.stuckAfterMs);
  return scorePeriods(periods, await periodFacts(services.db, periods, stuckBefore, label));
}
