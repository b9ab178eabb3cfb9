import type { Audit, AuditQuery } from '../../core/contract/audit.ts';
import { scorePeriods } from '../../core/rules/audit-periods.ts';
import { timestamp } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { periodFacts } from '../../store/audit-periods.ts';
import { auditLedger, recordAudit } from './audit.ts';
import { auditMarkdown } from './markdown.ts';
import { periodsSince } from './periods.ts';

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
