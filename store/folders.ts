// Which other tasks had a folder while a task was being worked on.
import type { CheckRequest } from '../core/task/check-request.ts';
import type { HeldFolder } from '../core/task/workspace.ts';
import type { Queryable } from './database.ts';

const MAX_FOLDERS = 100;

/** One task for each way in which a folder on the same machine was named. Only tasks about files count. */
export async function listHeldFolders(
  db: Queryable,
  { root_id, runner, started_at }: Pick<CheckRequest, 'root_id' | 'runner' | 'started_at'>,
): Promise<HeldFolder[]> {
  const { rows } = await db.query<HeldFolder>(
    `select min(id) as task_id, runner, workspace, workspace_from_claim, worktree
     from countersign.tasks t
     where (state in ('in_progress', 'pending_review', 'pending', 'correcting', 'done')
            or state in ('verified', 'rejected', 'failed', 'cancelled') and updated_at > $3)
       and root_id <> $1 and runner is not distinct from $2
       and (state = 'in_progress' or updated_at > $3 and (started_at is not null or attempts > 0))
       and (commit or criteria @> '[{"traits": {"needs_workspace": true}}]')
     group by runner, workspace, workspace_from_claim, worktree
     order by max(updated_at) desc limit ${MAX_FOLDERS}`,
    [root_id, runner, started_at],
  );
  return rows;
}
