import type { Verification } from '../core/contract/responses.ts';
import type { Submission } from '../core/step.ts';
import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';

export async function insertSubmission(
  tx: Queryable,
  taskId: string,
  { attempt, agent, result }: Submission,
  at: Timestamp,
): Promise<void> {
  await tx.query(
    'insert into countersign.submissions (task_id, attempt, agent, result, at) values ($1, $2, $3, $4, $5)',
    [taskId, attempt, agent, result, at],
  );
}

export async function findResult(db: Queryable, taskId: string, attempt: number): Promise<string | undefined> {
  const { rows } = await db.query<Pick<Submission, 'result'>>(
    'select result from countersign.submissions where task_id = $1 and attempt = $2',
    [taskId, attempt],
  );
  return rows[0]?.result;
}

export async function insertVerification(tx: Queryable, taskId: string, verification: Verification): Promise<void> {
  const fields = 'attempt, criteria_revision, verdict, checks, decided_by, reason, imported, at';
  await tx.query(
    `insert into countersign.verifications (task_id, ${fields})
     select $1, ${fields} from jsonb_populate_record(null::countersign.verifications, $2)`,
    [taskId, verification],
  );
}
