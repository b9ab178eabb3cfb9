import type { EscalationFilter } from '../core/contract/requests.ts';
import type { EscalationView, Page } from '../core/contract/responses.ts';
import type { Escalation } from '../core/escalations.ts';
import type { Queryable } from './database.ts';
import { toPage } from './paging.ts';

const FIELDS = 'id, task_id, reason, detail, opened_at, closed_at, closed_by, resolution';

export async function openEscalations(tx: Queryable, taskId: string, escalations: Escalation[]): Promise<void> {
  for (const { reason, detail } of escalations) {
    await tx.query(
      'insert into countersign.escalations (task_id, reason, detail) values ($1, $2, $3) on conflict do nothing',
      [taskId, reason, detail],
    );
  }
}

export async function closeEscalations(tx: Queryable, taskId: string, reasons: Escalation['reason'][]): Promise<void> {
  if (reasons.length === 0) return;
  await tx.query(
    'update countersign.escalations set closed_at = now() where task_id = $1 and reason = any ($2) and closed_at is null',
    [taskId, reasons],
  );
}

/** Undefined when it is not open. */
export async function closeEscalationByHand(
  tx: Queryable,
  id: string,
  by: { actor: string; resolution: string },
): Promise<EscalationView | undefined> {
  const { rows } = await tx.query<EscalationView>(
    `update countersign.escalations set closed_at = now(), closed_by = $2, resolution = $3
     where id = $1 and closed_at is null returning ${FIELDS}`,
    [id, by.actor, by.resolution],
  );
  return rows[0];
}

/** Oldest first. */
export async function listEscalations(db: Queryable, filter: EscalationFilter): Promise<Page<EscalationView>> {
  const { rows } = await db.query<EscalationView>(
    `select ${FIELDS} from countersign.escalations
     where ($1 = 'all' or ($1 = 'open' and closed_at is null) or ($1 = 'closed' and closed_at is not null))
       and ($2::text is null or task_id = $2) and ($3::bigint is null or id > $3)
     order by id limit $4`,
    [filter.state, filter.task_id, filter.cursor, filter.limit + 1],
  );
  return toPage(rows, filter.limit, (row) => row.id);
}
