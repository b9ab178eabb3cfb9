import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';
import { setEscalation } from './escalations.ts';

/**
 * One escalation covers all of an import's tasks that are still in `done`. Once an operator has resolved it, only a
 * sweep reopens it, and only if the resolution is older than the sweep's `resolvedSince`.
 */
export async function reconcileImportEscalation(
  tx: Queryable,
  importId: string,
  resolvedSince: Timestamp = '-infinity',
): Promise<void> {
  // Lock the escalation, or concurrent decisions on the last two tasks could each see the other task still in `done`.
  const earlier = await tx.query<{ resolved: boolean }>(
    'select closed_by is not null and closed_at > $2 as resolved from countersign.escalations where subject = $1 order by id for no key update',
    [`import:${importId}`, resolvedSince],
  );
  if (earlier.rows.at(-1)?.resolved) return;
  const unreviewed = await tx.query(`select from countersign.tasks where import_id = $1 and state = 'done' limit 1`, [
    importId,
  ]);
  // The message has no count, because the alert is sent while the import is still running.
  const cause = 'Tasks were imported as done that nobody has reviewed. See: countersign task list --state done';
  await setEscalation(tx, `import:${importId}`, 'imported_unverified', unreviewed.rowCount ? cause : null);
}

export async function importsWithUnreviewedTasks(db: Queryable): Promise<string[]> {
  const { rows } = await db.query<{ id: string }>(
    `select distinct import_id as id from countersign.tasks where state = 'done'`,
  );
  return rows.map(({ id }) => id);
}
