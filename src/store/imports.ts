import { count } from '../core/text.ts';
import type { Queryable } from './database.ts';
import { setEscalation } from './escalations.ts';

/** One escalation stands for all of an import's tasks that rest in `done`. */
export async function reconcileImportEscalation(tx: Queryable, importId: string): Promise<void> {
  // In turn, or the last two to be decided could each still see the other.
  await tx.query('select from countersign.escalations where subject = $1 for no key update', [`import:${importId}`]);
  const { rows } = await tx.query<{ resting: number }>(
    `select count(*)::int as resting from countersign.tasks where import_id = $1 and state = 'done'`,
    [importId],
  );
  const resting = rows[0]?.resting ?? 0;
  const cause = `Nobody has reviewed ${count(resting, 'task')} imported as done. See: countersign task list --state done`;
  await setEscalation(tx, `import:${importId}`, 'imported_unverified', resting > 0 ? cause : null);
}
