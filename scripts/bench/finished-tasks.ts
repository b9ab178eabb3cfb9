// Fills the ledger with finished tasks, far faster than agents could.
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import type { Cluster } from '../cluster.ts';
import { RESULT, THREE_CRITERIA } from './implementations.ts';

const AGENTS = 50;

/** Adds tasks named `copy-<number>` until the ledger has `size`. */
export async function growLedger(cluster: Cluster, size: number): Promise<void> {
  const { operator, db } = cluster;
  if ((await db.query(`select from countersign.tasks where id = 'sound'`)).rowCount === 0)
    await finishOriginals(cluster);
  await copyTasks(db, size, (await operator.audit()).total);
  const { total } = await operator.audit();
  if (total !== size) throw new Error(`The audit counts ${total} tasks, and there are ${size}.`);
}

/** One real task of each kind. The audit names those that read only the agent's words. */
async function finishOriginals(cluster: Cluster): Promise<void> {
  const { operator, db } = cluster;
  const agent = await cluster.agent('archivist');
  for (const [id, criteria] of [
    ['sound', THREE_CRITERIA],
    ['weak', THREE_CRITERIA.slice(1)],
  ] as const) {
    await operator.create({ id, title: 'Embed the documents', criteria });
    await agent.complete(id, { result: RESULT });
  }
  while ((await db.query(`select from countersign.jobs where kind = 'embed' limit 1`)).rowCount) await sleep(200);
  await operator.sweep();
}

/** Copies the two real tasks with their events, submissions and verifications, bypassing triggers. 1 in 10 is weak. */
async function copyTasks(db: pg.Pool, size: number, present: number): Promise<void> {
  console.error(`Copying finished tasks until there are ${size}`);
  const id = `'copy-' || n`;
  const name = `'agent-' || n % ${AGENTS}`;
  const copies: Record<string, Record<string, string>> = {
    tasks: { id, root_id: id, claim: `claim || jsonb_build_object('agent', ${name})` },
    submissions: { task_id: id, agent: name },
    verifications: { task_id: id },
    events: { task_id: id },
  };
  await Promise.all(
    Object.entries(copies).map(async ([table, changed]) => {
      const { rows } = await db.query<{ name: string }>(
        `select column_name as name from information_schema.columns
         where (table_schema, table_name, is_identity, is_generated) = ('countersign', $1, 'NO', 'NEVER')`,
        [table],
      );
      const key = table === 'tasks' ? 'id' : 'task_id';
      await db.query(`
        set local session_replication_role = replica;
        with original as materialized (select * from countersign.${table} where ${key} in ('sound', 'weak'))
        insert into countersign.${table} (${rows.map((column) => column.name)})
        select ${rows.map((column) => changed[column.name] ?? column.name)}
        from generate_series(${present + 1}, ${size}) n join original on ${key} = case when n % 10 = 0 then 'weak' else 'sound' end`);
    }),
  );
  for (const statement of [
    'vacuum analyze',
    'select countersign.recount()',
    'vacuum analyze countersign.counters, countersign.marked_tasks',
    'checkpoint',
  ]) {
    await db.query(statement);
  }
}
