import type { Audit, Period } from '../../core/contract/audit.ts';
import type { Criterion } from '../../core/contract/criteria.ts';
import type { IdSample } from '../../core/contract/surveillance.ts';
import { refuse } from '../../core/errors.ts';
import { type AuditFacts, scoreAudit } from '../../core/rules/audit.ts';
import { isOpen, scorePeriods } from '../../core/rules/audit-periods.ts';
import { recurs } from '../../core/rules/import.ts';
import { sampleIds } from '../../core/rules/sweep-findings.ts';
import { readStuckAfter } from '../../core/task/policy.ts';
import { count, listSome, printable } from '../../core/text.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { whyLooksAtNothing } from '../checks/validation.ts';
import { readingsOfDate } from '../imports/cells.ts';
import { type Rejection, type Row, readSource, type Source, type SourceOptions } from '../imports/rows.ts';
import { isObject, type TableSource } from '../imports/tables.ts';
import { auditMarkdown } from './markdown.ts';
import { periodsSince } from './periods.ts';

/** Audits a user's own task table or export, read-only. */
export async function auditSource(
  source: TableSource,
  options: SourceOptions & { since?: string | undefined; markdown?: boolean | undefined },
): Promise<Audit & { unreadable: Rejection[]; notices: string[] }> {
  const now = Date.now();
  const periods = options.since === undefined ? undefined : periodsSince(options.since, options, now);
  const { rows: placed, rejections, ...read } = await readSource(source, { ...options, lenient: true });
  refuseAmbiguousAges(placed, options);
  const notices = [...read.notices, ...noticesOfGaps(placed)];
  const unreadable = periods ? [...rejections, ...undatedRows(placed)] : rejections;
  const rows = placed.map(({ row }) => row);
  const stuckBefore = now - readStuckAfter(process.env);
  const lookingAtNothing = await rowsLookingAtNothing(rows);
  const all = factsOf(rows, stuckBefore, lookingAtNothing);
  const factsIn = (period: Period): AuditFacts => {
    const within = rows.filter((row) => isInPeriod(period, row, now));
    // A correcting row is open, but its PARTIAL was given in the period.
    const { verdicts } = factsOf(within, stuckBefore, lookingAtNothing);
    return {
      ...factsOf(
        within.filter((row) => !isOpen(row)),
        stuckBefore,
        lookingAtNothing,
      ),
      verdicts,
    };
  };
  const scored: Audit = periods
    ? scorePeriods(periods, { all, current: factsIn(periods.current), previous: factsIn(periods.previous) })
    : scoreAudit(all, now);
  const audit = { ...importFirst(scored), ...(scored.previous && { previous: importFirst(scored.previous) }) };
  const remarks = [...notices, ...unreadable.map(({ place, cause }) => `Left out, ${place}: ${cause}`)];
  return { ...audit, unreadable, notices, ...(options.markdown && { markdown: auditMarkdown(audit, remarks) }) };
}

function importFirst<Figures extends Pick<Audit, 'findings'>>(figures: Figures): Figures {
  const findings = figures.findings.map((finding) => ({
    ...finding,
    command: `countersign import, then ${finding.command}`,
  }));
  return { ...figures, findings };
}

/** Whether the row's age decides a finding. */
function canBeStuck({ status, verification_status }: Row): boolean {
  return status !== 'cancelled' && (verification_status === 'correcting' || isHeld(status));
}

function isHeld(status: Row['status']): boolean {
  return status === 'claimed' || status === 'in_progress';
}

/** 02/01/2030 is a month older one way than the other, so the audit could only guess whether its row is stuck. */
function refuseAmbiguousAges(rows: Source['rows'], options: SourceOptions): void {
  for (const { place, unread } of rows.filter(({ row }) => canBeStuck(row))) {
    const date = unread.find(({ column }) => column === 'updated_at');
    if (date && readingsOfDate(date.text, options).length > 1) refuse('invalid', `${place}: ${date.cause}`);
  }
}

/** Says what the audit had to do without. */
function noticesOfGaps(rows: Source['rows']): string[] {
  const cells = rows.flatMap(({ place, unread }) => unread.map((cell) => ({ place, ...cell })));
  const notices = [...new Set(cells.map(({ column }) => column))].flatMap((name) => {
    const [first, ...others] = cells.filter(({ column }) => column === name);
    const more = others.length > 0 ? ` (and ${count(others.length, 'more cell')} of that column)` : '';
    return first ? `Counted as empty, ${first.place}${more}: ${printable(first.cause)}` : [];
  });
  const undated = rows.flatMap(({ row }) =>
    canBeStuck(row) && row.verification_status === 'correcting' && row.updated_at === null ? row.id : [],
  );
  if (undated.length === 0) return notices;
  return [...notices, `Counted as stuck, for lack of a date in updated_at: ${printable(listSome(undated))}`];
}

/** A time in the future counts as just now, as it does in an import. */
function isInPeriod({ from, to }: Period, { updated_at }: Row, now: number): boolean {
  if (updated_at === null) return false;
  const time = Math.min(Date.parse(updated_at), now - 1);
  return time >= Date.parse(from) && time < Date.parse(to);
}

/** The rows whose work has ended at an unknown time. Refuses a table in which no row has a time. */
function undatedRows(rows: Source['rows']): Rejection[] {
  const undated = rows.filter(({ row }) => row.updated_at === null);
  if (rows.length > 0 && undated.length === rows.length) {
    refuse(
      'invalid',
      '--since needs a date in the column updated_at, and no row has one that can be read. ' +
        'If your column has another name, add --map yours=updated_at. For dates like 01/02/2030, add --date-order.',
    );
  }
  const cause = 'updated_at is empty or cannot be read (01/02/2030 needs --date-order), so its period is unknown';
  return undated.filter(({ row }) => !isOpen(row)).map(({ place, row }) => ({ place, id: row.id, cause }));
}

function factsOf(rows: Row[], stuckBefore: number, lookingAtNothing: Set<Row>): AuditFacts {
  const where = (matches: (row: Row) => boolean): IdSample => {
    const ids = rows.filter((row) => row.status !== 'cancelled' && matches(row)).map(({ id }) => id);
    return { count: ids.length, ids };
  };
  const marked = (status: Row['verification_status']): number =>
    where((row) => row.verification_status === status).count;
  const isOld = (row: Row): boolean => row.updated_at === null || Date.parse(row.updated_at) <= stuckBefore;
  const isStuck = (row: Row): boolean => row.verification_status === 'correcting' && isOld(row);

  const cells = new Map<string, Audit['table'][number]>();
  for (const { status, verification_status } of rows) {
    const key = `${status} ${verification_status}`;
    cells.set(key, { status, verification_status, count: (cells.get(key)?.count ?? 0) + 1 });
  }
  return {
    table: [...cells.keys()].sort().flatMap((key) => cells.get(key) ?? []),
    suspects: {
      never_reviewed: where((row) => row.status === 'done' && row.verification_status === 'none'),
      awaiting_verdict: where((row) => row.status === 'done' && row.verification_status === 'pending_review'),
      stuck_loops: where(isStuck),
      stalled: where((row) => isHeld(row.status) && row.updated_at !== null && isOld(row) && !isStuck(row)),
      no_agent: where((row) => row.agent_name === null),
      no_criteria: where((row) => row.acceptance_criteria.length === 0),
      only_own_words: where(
        (row) =>
          row.acceptance_criteria.length > 0 &&
          row.acceptance_criteria.every((item) => isObject(item) && readsOnlyResult(item as Criterion)),
      ),
      looks_at_nothing: where((row) => lookingAtNothing.has(row)),
      heuristic_passes: sampleIds([]),
      passed_before_work: sampleIds([]),
    },
    // A table holds each task's last verdict, and nothing about first tries.
    verdicts: { PASS: marked('verified'), PARTIAL: marked('correcting'), FAIL: marked('rejected') },
    agents: [],
    routines: rows.filter(recurs).map((row) => ({
      id: row.id,
      health: isStuck(row)
        ? 'stuck'
        : row.status === 'failed' || row.verification_status === 'rejected'
          ? 'failing'
          : 'healthy',
    })),
    surveillance: surveillanceIn(rows),
    memory: null,
  };
}

/** A user's table has no sweeps, so its surveillance agent, if any, is recognised by name. */
function surveillanceIn(rows: Row[]): AuditFacts['surveillance'] {
  const own = rows.filter((row) => /surveill|watchdog/i.test(row.agent_name ?? ''));
  if (own.length === 0) return null;
  const unverified = own
    .filter((row) => row.status === 'done' && row.verification_status !== 'verified')
    .map(({ id }) => id);
  const cause =
    unverified.length === 0 ? null : `The surveillance agent's own work is unverified: ${unverified.join(', ')}.`;
  return { ok: cause === null, cause, last_sweep_at: null };
}

/** The rows whose criteria, apart from those on the agent's words, all look at nothing. */
async function rowsLookingAtNothing(rows: Row[]): Promise<Set<Row>> {
  const lookingAtNothing = new Set<Row>();
  for (const row of rows) {
    const outside = row.acceptance_criteria.filter((item) => !(isObject(item) && readsOnlyResult(item as Criterion)));
    const valid = outside.map((item) => BUILT_IN.schema.safeParse(item).data);
    const reasons = await Promise.all(valid.map((criterion) => criterion && whyLooksAtNothing(BUILT_IN, criterion)));
    if (outside.length > 0 && reasons.every(Boolean)) lookingAtNothing.add(row);
  }
  return lookingAtNothing;
}

function readsOnlyResult(criterion: Criterion): boolean {
  return Boolean(BUILT_IN.definitions.get(criterion.type)?.traits?.(criterion).reads_only_result);
}
