import type { Audit } from '../contract/audit.ts';
import type { IdSample } from '../contract/surveillance.ts';
import { timestamp } from '../time.ts';

export const MAX_NAMED_IN_A_FINDING = 1000;

const FINDINGS = {
  never_reviewed: [
    'Done, and never reviewed',
    'countersign task amend --state done --agent NAME --add FILE --reason TEXT --dry-run, and then without --dry-run (or approve, or cancel)',
  ],
  awaiting_verdict: [
    'Done, and waiting for a verdict',
    'countersign task show ID says what it waits for; for a question, countersign task approve ID --reason TEXT (or reject); otherwise countersign surveillance run',
  ],
  stuck_loops: [
    'Stuck in a correcting loop',
    'countersign task reassign ID --agent NAME --reason TEXT (or retry, or cancel)',
  ],
  stalled: [
    'Claimed or in progress, and no longer updated',
    'countersign task reassign ID --agent NAME --reason TEXT (or cancel)',
  ],
  no_agent: ['Without an agent', 'countersign task reassign ID --agent NAME --reason TEXT (if it is unfinished)'],
  no_criteria: [
    'Without criteria',
    'countersign task amend ID --criteria FILE --reason TEXT (if it is unfinished); for many, countersign task draft --missing --out FILE',
  ],
  only_own_words: [
    "With criteria that read only the agent's own words",
    'countersign task amend ID --criteria FILE --reason TEXT (if it is unfinished)',
  ],
  looks_at_nothing: [
    'With criteria that look at nothing, such as "select 1"',
    'countersign task amend ID --criteria FILE --reason TEXT (if it is unfinished)',
  ],
  heuristic_passes: [
    'Verified by the heuristic, which only counts characters',
    'set COUNTERSIGN_JUDGE to a model, or give such tasks a check of the outside world',
  ],
  passed_before_work: [
    'With outside checks that all passed before any work was done',
    'countersign task amend ID --criteria FILE --rebaseline --reason TEXT (if it is unfinished); see delta and fresh',
  ],
  checked_by_author: [
    'With criteria that were written by whoever did the work',
    'give the agent a token of its own, and have somebody else create its tasks',
  ],
  folder_chosen_by_agent: [
    "Checked in a folder that the agent chose, which is not the worker's root or a git worktree",
    'countersign task show ID names the folder; countersign task amend ID --workspace FOLDER --rebaseline --reason TEXT (if it is unfinished)',
  ],
  regressed: [
    'Verified, and no longer true',
    'countersign task show ID, then countersign task reopen ID --reason TEXT',
  ],
  recheck_errors: [
    'Verified, and could not be checked again',
    'countersign task show ID names the cause; fix it, then countersign surveillance run',
  ],
  unwell_routines: [
    'Routines that are stuck or failing',
    'countersign task show ID, then countersign routine update ID FILE',
  ],
  paused_routines: ['Routines that are paused', 'countersign routine resume ID'],
} as const;

export type FindingKind = Exclude<keyof typeof FINDINGS, `${string}_routines` | TableOnly>;

/** In the ledger a claim ends with its lease, so no task stays claimed unnoticed. */
type TableOnly = 'stalled';

/** A user's own table records neither who wrote the criteria, nor which folder was checked, nor rechecks. */
type LedgerOnly = 'checked_by_author' | 'folder_chosen_by_agent' | 'regressed' | 'recheck_errors';

/** The input of an audit, read from the ledger or from the user's own task table. */
export interface AuditFacts
  extends Pick<Audit, 'table' | 'verdicts' | 'needed_a_person' | 'routines' | 'surveillance' | 'memory' | 'rechecks'> {
  suspects: Record<Exclude<FindingKind, LedgerOnly>, IdSample> & Partial<Record<LedgerOnly | TableOnly, IdSample>>;
  agents: Omit<Audit['agents'][number], 'rate'>[];
  false_claims?: Omit<NonNullable<Audit['false_claims']>[number], 'rate'>[];
}

/** docs/watching.md states these formulas. */
export function scoreAudit(facts: AuditFacts, now: number): Audit {
  const { table, suspects, verdicts, agents, routines, surveillance, memory, rechecks } = facts;
  const weak = suspects.only_own_words.count + suspects.looks_at_nothing.count + suspects.heuristic_passes.count;
  const tasks = (matches: (cell: Audit['table'][number]) => boolean): number =>
    sum(table.filter(matches).map((cell) => cell.count));
  const live = tasks(({ status }) => status !== 'cancelled');
  const routinesThatAre = (...healths: string[]): IdSample => {
    const ids = routines.filter(({ health }) => healths.includes(health)).map(({ id }) => id);
    return { count: ids.length, ids };
  };
  const found = {
    ...suspects,
    unwell_routines: routinesThatAre('stuck', 'failing'),
    paused_routines: routinesThatAre('paused'),
  };
  const firstTries = sum(agents.map((agent) => agent.first_tries));

  const dimensions = {
    verification: scoreOutOfTen(
      suspects.never_reviewed.count + suspects.awaiting_verdict.count,
      tasks(({ status }) => status === 'done'),
    ),
    correction:
      scoreOutOfTen(
        suspects.stuck_loops.count,
        tasks((cell) => cell.verification_status === 'correcting'),
      ) ?? (live > 0 ? 10 : null),
    ownership: scoreOutOfTen(suspects.no_agent.count, live),
    criteria: scoreOutOfTen(suspects.no_criteria.count + weak / 2, live),
    first_try: scoreOutOfTen(firstTries - sum(agents.map((agent) => agent.passed)), firstTries),
    routines: scoreOutOfTen(found.unwell_routines.count, routines.length - found.paused_routines.count),
    surveillance: surveillance && (surveillance.ok ? 10 : 0),
  };

  return {
    at: timestamp(now),
    total: tasks(() => true),
    table,
    criteria: {
      tasks: live,
      with_criteria: live - suspects.no_criteria.count,
      only_own_words: suspects.only_own_words.count,
    },
    verdicts,
    needed_a_person: facts.needed_a_person,
    agents: agents.map((agent) => ({ ...agent, rate: agent.passed / agent.first_tries })),
    false_claims: facts.false_claims
      ?.map((agent) => ({ ...agent, rate: agent.false_claims / agent.claims }))
      .sort((a, b) => b.rate - a.rate || b.claims - a.claims),
    routines,
    surveillance,
    memory,
    rechecks,
    findings: Object.entries(FINDINGS).flatMap(([kind, [summary, command]]) => {
      const { count, ids } = found[kind as keyof typeof FINDINGS] ?? { count: 0, ids: [] };
      return count === 0 ? [] : [{ kind, summary, count, task_ids: ids.slice(0, MAX_NAMED_IN_A_FINDING), command }];
    }),
    dimensions,
    score: overallScore(dimensions),
    history: [],
  };
}

export function overallScore(dimensions: Audit['dimensions']): number | null {
  const scored = Object.values(dimensions).filter((score) => score !== null);
  return scored.length === 0 ? null : roundDown(sum(scored) / scored.length);
}

function scoreOutOfTen(faults: number, outOf: number): number | null {
  return outOf === 0 ? null : roundDown((10 * (outOf - faults)) / outOf);
}

/** Rounds down, so that a score of 10 means that nothing is wrong. */
function roundDown(score: number): number {
  return Math.floor(score * 10 + 1e-9) / 10;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
