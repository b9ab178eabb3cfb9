// Counts the rows that Postgres reads, which unlike a time is the same on every machine. TEST_TASKS sets the size.
import { expect, test } from 'vitest';
import { withClient } from '../../../cli/dev/postgres.ts';
import { dueKinds, takeJobs } from '../../../store/jobs.ts';
import { migrate } from '../../../store/migrate.ts';
import { queuedCompletionOf } from '../../../store/sql-requests.ts';
import { claimableTaskIds, listTasks } from '../../../store/task-lists.ts';
import { createDatabase } from '../../support/product.ts';

const TASKS = Number(process.env.TEST_TASKS ?? 20_000);
const url = await createDatabase();
await migrate(url);

// The older half is finished. The newer half is a backlog, nearly all of it for one agent.
await withClient(url, async (db) => {
  await db.query('alter table countersign.tasks disable trigger guard, disable trigger count_imported');
  await db.query(
    `insert into countersign.tasks (id, root_id, revision, state, title, assignee, lease, criteria, criteria_revision,
       depends_on, attempts, max_attempts, ended_leases, contributors, verification, feedback, fix_number, metadata, hidden,
       idle_since, neglected, created_at, updated_at, labels, priority, date)
     select 't' || n, 't' || n, 1, case when n = 7 then 'rejected' when is_old then 'verified' else 'pending' end,
       case when n = 5 then 'Find the needle' else 'Sync' end,
       case when is_old then 'agent-' || n % 30 when n % 1000 = 0 then null else 'busy' end,
       '1h', '[{}]', 1, '{}', 0, 3, 0, '{}',
       case when n = 7 then '{"verdict": "FAIL"}'::jsonb when is_old then '{"verdict": "PASS"}' end,
       '[]', 0, '{}', false, now(), false, now(), now(),
       case when n = 9 or n = $1 - 9 then '{rare}'::text[] when is_old then '{old}' else '{new}' end, n % 3, '2030-01-01'
     from generate_series(1, $1::int) n, lateral (select n <= $1 / 2 as is_old) age`,
    [TASKS],
  );
  // One kind of job has a due backlog, and another a backlog that waits out its backoff.
  await db.query(
    `insert into countersign.jobs (kind, queue, run_at)
     select kind, kind || n, now() + delay from generate_series(1, $1::int) n,
       (values ('busy', interval '0'), ('failing', '1 hour')) kinds (kind, delay)`,
    [TASKS],
  );
  await db.query('vacuum analyze');
});

const nodesOf = (node) => [node, ...(node.Plans ?? []).flatMap(nodesOf)];

/** The answer, and the most rows that any step of any of its queries read. */
function explained(ask) {
  return withClient(url, async (db) => {
    let read = 0;
    const query = async (given, givenValues) => {
      const { text = given, values = givenValues } = typeof given === 'string' ? {} : given;
      const { rows } = await db.query(`explain (analyze, format json) ${text}`, values);
      for (const node of nodesOf(rows[0]['QUERY PLAN'][0].Plan)) {
        const removed = (node['Rows Removed by Filter'] ?? 0) + (node['Rows Removed by Index Recheck'] ?? 0);
        read = Math.max(read, (node['Actual Rows'] + removed) * node['Actual Loops']);
      }
      return db.query(text, values);
    };
    const answer = await ask({ query });
    return { answer, read };
  });
}

test.each([
  [{}, 50],
  [{ cursor: '100' }, 50],
  [{ cursor: 'b100' }, 50],
  [{ state: 'rejected' }, 1],
  [{ state: 'verified' }, 50],
  [{ agent: 'agent-3' }, 50],
  [{ agent: 'busy', state: 'verified' }, 0],
  [{ label: 'old' }, 50],
  [{ label: 'rare' }, 2],
  [{ label: 'old', state: 'pending' }, 0],
  [{ label: 'new', cursor: 'b1' }, 50],
  [{ label: 'new', state: 'pending' }, 50],
  [{ verdict: 'PASS' }, 50],
  [{ verdict: 'PARTIAL,FAIL' }, 1],
  [{ agent: 'agent-7', verdict: 'PARTIAL,FAIL' }, 1],
  [{ agent: 'agent-3', verdict: 'PASS' }, 50],
  [{ q: 'sync' }, 50],
  [{ q: 'NEEDLE' }, 1],
  [{ q: 'needle', label: 'old' }, 1],
  [{ q: `t${TASKS / 2 + 1234}` }, 1],
  [{ q: 'nowhere' }, 0],
])('the list of %j reads few rows', async (filter, found) => {
  const { answer, read } = await explained((db) => listTasks(db, { ...filter, limit: 50 }));
  expect(answer.items).toHaveLength(found);
  expect(read).toBeLessThanOrEqual(filter.q ? 500 : 110);
});

test.each([
  [{ agent: 'busy' }, 8],
  [{ agent: 'idle' }, 8],
  [{ agent: 'idle', onlyAssigned: true }, 0],
  [{ agent: 'busy', label: 'new' }, 8],
  [{ agent: 'busy', label: 'rare' }, 1],
  [{ agent: 'busy', label: 'old' }, 0],
])('next for %j reads few rows', async (claimer, found) => {
  const { answer, read } = await explained((db) => claimableTaskIds(db, { worktree: null, ...claimer }, [], 8));
  expect(answer).toHaveLength(found);
  expect(read).toBeLessThanOrEqual(110);
});

test('a backlog of jobs slows neither the poll, nor taking jobs, nor a step', async () => {
  const { answer, read } = await explained(async (db) => [
    await dueKinds(db, ['busy', 'failing', 'sql_completion']),
    (await takeJobs(db, { kind: 'busy' }, 20)).length,
    await takeJobs(db, { kind: 'failing' }, 20),
    await queuedCompletionOf(db, 't1'),
  ]);
  expect(answer).toEqual([['busy'], 20, [], undefined]);
  expect(read).toBeLessThan(100);
});
