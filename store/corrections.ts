import type { Task } from '../core/task/task.ts';
import type { Queryable } from './database.ts';

export type ChainLink = Pick<Task, 'id' | 'state'>;

/** SQL for the last task in the chain of corrections that `id` belongs to. Its state is the outcome of the chain. */
export function lastFixOf(id: string): string {
  return `select fix.* from countersign.tasks named join countersign.tasks fix on fix.root_id = named.root_id
          where named.id = ${id} order by fix.fix_number desc limit 1`;
}

export async function listChain(db: Queryable, rootId: string): Promise<ChainLink[]> {
  const { rows } = await db.query<ChainLink>(
    'select id, state from countersign.tasks where root_id = $1 order by fix_number',
    [rootId],
  );
  return rows;
}
