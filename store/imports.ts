import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';
import { setEscalation } from './escalations.ts';

/** One escalation stands for all of an import's tasks that rest in `done`. If an operator has resolved it, it
 * comes back only through a sweep, which says from when on a resolution still holds. */
export async function reconcileImportEscalation(
  tx: Queryable,
  importId: string,
  resolvedSince: Timestamp = '-infinity',
): Promise<void> {
  // In turn, or the last two to be decided could each still see the other.
  const earlier = await tx.query<{ resolved: boolean }>(
    'select closed_by is not null and closed_at > $2 as resolved from countersign.escalations where subject = $1 order by id for no key update',
    [`import:${importId}`, resolvedSince],
  );
  if (earlier.rows.at(-1)?.resolved) return;
  const resting = await tx.query(`select from countersign.tasks where import_id = $1 and state = 'done' limit 1`, [
    importId,
  ]);
  // It gives no count, since its alert goes out while the import is still running.
  const cause = 'Tasks were imported as done that nobody has reviewed. See: countersign task list --state done';
  await setEscalation(tx, `import:${importId}`, 'imported_unverified', resting.rowCount ? cause : null);
}

export async function importsWithUnreviewedTasks(db: Queryable): Promise<string[]> {
  const { rows } = await db.query<{ id: string }>(
    `select distinct import_id as id from countersign.tasks where state = 'done'`,
  );
  return rows.map(({ id }) => id);
}
