// A task keeps the evidence of each attempt's last round, and of its last dry run.
import type { Verification } from '../core/contract/responses.ts';
import { type EvidenceIds, type EvidencePiece, listIds } from '../core/task/evidence.ts';
import type { Queryable } from './database.ts';

export interface CheckedAttempt
  extends Pick<Verification, 'attempt' | 'criteria_revision' | 'checks' | 'git' | 'folder_chosen_by_agent'> {
  evidence: EvidenceIds | null;
  redacted: boolean;
}

/**
 * A check can outlive its round. So this stores nothing once the attempt has left its review, and locks the task's row
 * against a redaction.
 */
export async function insertEvidence(
  db: Queryable,
  { task_id, attempt, id, piece, packed }: EvidencePiece,
): Promise<void> {
  await db.query(
    `with task as (
       select id from countersign.tasks
       where id = $1 and redacted_at is null and ($2::int is null or state = 'pending_review' and attempts = $2) for share),
     earlier_dry_run as (
       delete from countersign.evidence where $2 is null and task_id = (select id from task) and attempt is null and id <> $3)
     insert into countersign.evidence (task_id, attempt, id, piece, packed)
     select id, $2, $3, $4, $5 from task on conflict do nothing`,
    [task_id, attempt, id, piece, Buffer.from(packed, 'base64')],
  );
}

/** Drops what the attempt's earlier rounds have left, and takes over the evidence of a dry run that this round reused. */
export async function keepOnlyEvidence(
  tx: Queryable,
  taskId: string,
  attempt: number,
  ids: EvidenceIds,
): Promise<void> {
  await tx.query(
    `with reused as (update countersign.evidence set attempt = $2 where task_id = $1 and attempt is null and id = any ($3))
     delete from countersign.evidence where task_id = $1 and attempt = $2 and id <> all ($3)`,
    [taskId, attempt, listIds(ids)],
  );
}

/** Undefined if no piece was stored. */
export async function findEvidence(db: Queryable, taskId: string, id: string): Promise<string | undefined> {
  const { rows } = await db.query<{ packed: Buffer }>(
    'select packed from countersign.evidence where task_id = $1 and id = $2 order by piece',
    [taskId, id],
  );
  return rows.length > 0 ? Buffer.concat(rows.map(({ packed }) => packed)).toString('base64') : undefined;
}

/** The attempts that have a verification, for a task and each of its corrections, in order. */
export async function listCheckedAttempts(
  db: Queryable,
  rootId: string,
): Promise<{ id: string; contributors: string[]; attempts: number[] }[]> {
  const { rows } = await db.query(
    `select id, contributors, array(select distinct attempt from countersign.verifications where task_id = t.id order by 1) as attempts
     from countersign.tasks t where root_id = $1 order by fix_number`,
    [rootId],
  );
  return rows;
}

/** The attempt's last round of checks, and an operator's decision on it. Either may be absent. */
export async function findCheckedAttempt(
  db: Queryable,
  taskId: string,
  attempt: number,
): Promise<Partial<Record<'round' | 'decision', CheckedAttempt>>> {
  const { rows } = await db.query<CheckedAttempt & { kind: 'round' | 'decision' }>(
    `select distinct on (1) case when decided_by is null then 'round' else 'decision' end as kind,
       attempt, criteria_revision, checks, git, folder_chosen_by_agent is true as folder_chosen_by_agent, evidence, redacted
     from countersign.verifications v join countersign.submissions using (task_id, attempt)
     where task_id = $1 and attempt = $2 order by 1, v.id desc`,
    [taskId, attempt],
  );
  return Object.fromEntries(rows.map(({ kind, ...found }) => [kind, found]));
}
