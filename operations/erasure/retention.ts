import ms from 'ms';
import type { RetentionReport } from '../../core/contract/surveillance.ts';
import { messageOf } from '../../core/errors.ts';
import { isFinal } from '../../core/task/states.ts';
import { excerpt } from '../../core/text.ts';
import type { Services } from '../../runtime/services.ts';
import { type Queryable, transaction } from '../../store/database.ts';
import { expiredRootIds, lockChains } from '../../store/redactions.ts';
import { LOCK_TIMEOUT } from '../../store/tasks.ts';
import { redactLocked } from './redact.ts';

/** Small enough that a batch holds its locks only briefly. */
const BATCH = 50;
/** A sweep must not become late because of a backlog. */
const TIME_LIMIT_MS = 60_000;

/** Redacts the work that ended more than `retentionMs` ago. A fault goes into the report, and does not stop the sweep. */
export async function applyRetention({ db }: Services, retentionMs: number): Promise<RetentionReport> {
  const giveUpAt = Date.now() + TIME_LIMIT_MS;
  let redacted = 0;
  try {
    while (Date.now() < giveUpAt) {
      const rootIds = await expiredRootIds(db, retentionMs, BATCH);
      if (rootIds.length === 0) return { redacted, cause: null };
      redacted += await transaction(db, (tx) => redactBatch(tx, rootIds, retentionMs), LOCK_TIMEOUT);
    }
    return { redacted, cause: 'the time ran out, and the next sweep goes on' };
  } catch (error) {
    return { redacted, cause: excerpt(messageOf(error), 500) };
  }
}

async function redactBatch(tx: Queryable, rootIds: string[], retentionMs: number): Promise<number> {
  const locked = await lockChains(tx, rootIds);
  // Since the ids were listed, an operator may have reopened some of the work, or another sweep redacted it.
  const changed = locked.filter((task) => !isFinal(task.state) || (task.redacted_at && !task.correction_task_id));
  const tasks = locked.filter((task) => !changed.some(({ root_id }) => root_id === task.root_id));
  const reason = `The work ended more than ${ms(retentionMs, { long: true })} ago (COUNTERSIGN_RETENTION).`;
  await redactLocked(tx, tasks, { actor: null, reason });
  return tasks.length;
}
