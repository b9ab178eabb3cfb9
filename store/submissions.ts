import type { Verification } from '../core/contract/responses.ts';
import type { Resubmission } from '../core/task/commands.ts';
import type { EvidenceIds } from '../core/task/evidence.ts';
import type { Submission } from '../core/task/step.ts';
import type { Task } from '../core/task/task.ts';
import type { Timestamp } from '../core/time.ts';
import { prepared, type Queryable } from './database.ts';
import { sha256 } from './requests.ts';

/** Where a submission came from. */
type Origin = { agent: string; at: Timestamp; traceparent: string | null };

export interface Reviewed {
  task: Task;
  verification: Verification;
  submission: Origin;
}

export async function insertSubmission(
  tx: Queryable,
  taskId: string,
  { attempt, agent, result, unmasked, traceparent }: Submission,
  at: Timestamp,
): Promise<void> {
  await tx.query(
    prepared(
      'insert into countersign.submissions (task_id, attempt, agent, result, at, traceparent) values ($1, $2, $3, $4, $5, $6)',
      [taskId, attempt, agent, result, at, traceparent],
    ),
  );
  if (unmasked === undefined) return;
  await tx.query('insert into countersign.unmasked_results values ($1, $2, $3)', [taskId, attempt, unmasked]);
}

/** The result to show. */
export async function findResult(db: Queryable, taskId: string, attempt: number): Promise<string | undefined> {
  const { rows } = await db.query<Pick<Submission, 'result'>>(
    prepared('select result from countersign.submissions where task_id = $1 and attempt = $2', [taskId, attempt]),
  );
  return rows[0]?.result;
}

/** The result to check. It may have credentials, so it must not be shown. */
export async function requireResult(
  db: Queryable,
  { task_id, attempt }: { task_id: string; attempt: number },
): Promise<string> {
  const { rows } = await db.query<Pick<Submission, 'result'>>(
    prepared(
      `select coalesce(u.result, s.result) as result
       from countersign.submissions s left join countersign.unmasked_results u using (task_id, attempt)
       where task_id = $1 and attempt = $2`,
      [task_id, attempt],
    ),
  );
  const result = rows[0]?.result;
  if (result === undefined) throw new Error(`the ledger has no attempt ${attempt} of ${task_id}`);
  return result;
}

/** The last submission to `task` or, if it has none, to the tasks that it corrects. A redacted one does not count. */
export async function findLastSubmission(
  db: Queryable,
  task: Task,
): Promise<Omit<Resubmission, 'new_claim_id'> | undefined> {
  const { rows } = await db.query(
    `select s.task_id, s.attempt, s.agent, coalesce(u.result, s.result) as result, coalesce(t.started_at, t.created_at) as started_at
     from countersign.tasks t join countersign.submissions s on s.task_id = t.id
       left join countersign.unmasked_results u on (u.task_id, u.attempt) = (s.task_id, s.attempt)
     where t.root_id = $1 and t.fix_number <= $2 and not s.redacted order by t.fix_number desc, s.attempt desc limit 1`,
    [task.root_id, task.fix_number],
  );
  return rows[0];
}

/**
 * No check reads a result again once a later result is in, or the work is cancelled, or is verified and no longer
 * rechecked. Work that failed keeps its result, since an operator can have it checked again.
 */
export async function deleteUnneededUnmaskedResults(db: Queryable): Promise<void> {
  await db.query(
    `delete from countersign.unmasked_results u using countersign.tasks own
     where own.id = u.task_id and exists (
       select from countersign.tasks t
       where t.root_id = own.root_id and (
         t.attempts > 0 and (t.fix_number, t.attempts) > (own.fix_number, u.attempt)
         or t.state in ('verified', 'cancelled') and t.correction_task_id is null
           and not exists (select from countersign.rechecks where task_id = t.id and holds_until > now())))`,
  );
}

export async function findOrigin(db: Queryable, taskId: string, attempt: number): Promise<Origin> {
  const { rows } = await db.query<Origin>(
    'select agent, at, traceparent from countersign.submissions where task_id = $1 and attempt = $2',
    [taskId, attempt],
  );
  return rows[0] as Origin;
}

export async function insertVerification(
  tx: Queryable,
  taskId: string,
  verification: Verification,
  evidence?: EvidenceIds,
): Promise<void> {
  const fields =
    'attempt, criteria_revision, verdict, checks, decided_by, reason, imported, git, folder, folder_chosen_by_agent, passed_before_work, checked_by_author, heuristic, old_work, at, evidence';
  await tx.query(
    prepared(
      `insert into countersign.verifications (task_id, ${fields})
     select $1, ${fields} from jsonb_populate_record(null::countersign.verifications, $2)`,
      [taskId, { ...verification, evidence }],
    ),
  );
}

/** Returns the snapshot's digest. */
export async function insertSnapshot(db: Queryable, packed: string): Promise<string> {
  const digest = sha256(packed).toString('base64url');
  await db.query('insert into countersign.snapshots values ($1, $2) on conflict do nothing', [digest, packed]);
  return digest;
}

export async function findSnapshot(db: Queryable, digest: string): Promise<string> {
  const { rows } = await db.query('select packed from countersign.snapshots where digest = $1', [digest]);
  if (!rows[0]) throw new Error(`the ledger has no snapshot ${digest}`);
  return rows[0].packed;
}
