import type { Audit, AuditQuery, PeriodAudit } from '../../core/contract/audit.ts';
import { scorePeriods } from '../../core/rules/audit-periods.ts';
import { timestamp } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { periodFacts } from '../../store/audit-periods.ts';
import type { DateOptions } from '../imports/cells.ts';
import { recordAudit } from './audit.ts';
import { auditMarkdown } from './markdown.ts';
import { periodsSince } from './periods.ts';

/** Audits the whole ledger or, with `since`, a period beside the one before. */
export async function showAudit(services: Services, query: AuditQuery): Promise<Audit> {
  const { since, time_zone: timeZone = 'UTC', date_order: dateOrder, markdown } = query;
  const audit = await (since === undefined
    ? recordAudit(services)
    : auditPeriod(services, since, { timeZone, dateOrder }));
  return markdown ? { ...audit, markdown: auditMarkdown(audit) } : audit;
}

/** Adds nothing to the history of scores, which is about the whole ledger. */
async function auditPeriod({ db, settings }: Services, since: string, options: DateOptions): Promise<PeriodAudit> {
  const now = Date.now();
  const periods = periodsSince(since, options, now);
  return scorePeriods(periods, await periodFacts(db, periods, timestamp(now - settings.stuckAfterMs)));
}
