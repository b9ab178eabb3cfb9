import type { Criterion } from '../core/contract/criteria.ts';

/** Deliberately not a valid source name, so that no user's task can use it. */
export const LEDGER_SOURCE = '@ledger';

function ledgerCount(name: string, expected: number, query: string): Criterion {
  return { type: 'sql_count', name, source: LEDGER_SOURCE, query, min: expected, max: expected, critical: true };
}

/**
 * The criteria that a sweep must meet. The workflow of the sweep's task checks them against the ledger, as for any
 * agent. They share no code with the sweep and use nothing from its report.
 */
export const SWEEP_CRITERIA = [
  ledgerCount(
    'its report is stored',
    1,
    'select count(*) from countersign.sweeps where id = {{task_id}} and report is not null',
  ),
  ledgerCount(
    'both canaries got their verdicts',
    2,
    `select count(*) from countersign.tasks
     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))`,
  ),
  ledgerCount(
    'no idle task is left unescalated',
    0,
    `select count(*) from countersign.sweeps s, countersign.tasks t
     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden
       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before
       and (t.review -> 'waiting' is null or (t.review ->> 'due_at')::timestamptz < s.started_at)
       and not exists (
         select from countersign.escalations e
         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)
       and not exists (
         select from unnest(t.depends_on) needed where coalesce(countersign.verified_at(needed), 'infinity') >= s.idle_before)`,
  ),
];
