import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import type { Cluster } from '../cluster.ts';
import { RESULT, THREE_CRITERIA } from './implementations.ts';
import { median, millisecondsOf, type Row, sampleInterleaved } from './measure.ts';

const [SMALL, LARGE] = [100_000, 1_000_000];
const AGENTS = 50;

export async function scale(cluster: Cluster): Promise<Row[]> {
  const { operator, db } = cluster;
  const agent = await cluster.agent('archivist');
  // One real task of each kind, to be copied. The audit names those that read only the agent's words.
  for (const [id, criteria] of [
    ['sound', THREE_CRITERIA],
    ['weak', THREE_CRITERIA.slice(1)],
  ] as const) {
    await operator.create({ id, title: 'Embed the documents', criteria });
    await agent.complete(id, { result: RESULT });
  }
  while ((await db.query('select from countersign.embedding_queue limit 1')).rowCount) await sleep(200);
  await operator.sweep();

  const timed = (work: () => Promise<unknown>) => () => millisecondsOf(work);
  const measureAt = async (size: number) => {
    await growTo(db, size, (await operator.audit()).total);
    const { total } = await operator.audit();
    if (total !== size) throw new Error(`The audit counts ${total} tasks, and there are ${size}.`);
    const reads = await sampleInterleaved(
      { rounds: 30, warmUp: 3 },
      { audit: timed(operator.audit), 'task list': timed(() => operator.list()), next: timed(() => agent.next()) },
    );
    return {
      ...reads,
      ...(await sampleInterleaved({ rounds: 7, warmUp: 1 }, { 'a sweep': timed(() => operator.sweep()) })),
    };
  };
  const [small, large] = [await measureAt(SMALL), await measureAt(LARGE)];
  const ratios = (Object.keys(large) as (keyof typeof large)[]).map(
    (name): Row => ({
      measure: `${name}, 1,000,000 finished tasks`,
      value: median(large[name]),
      unit: 'ms',
      beside: ['100,000', median(small[name])],
      target: { atMost: name === 'audit' ? 10 : 2 },
    }),
  );
  const measure = 'audit, 1,000,000 finished tasks';
  return [...ratios, { measure, value: median(large.audit), unit: 'ms', target: { atMost: 1000 } }];
}

/** Copies the two real tasks with their events, submissions and verifications, bypassing triggers. 1 in 10 is weak. */
async function growTo(db: pg.Pool, size: number, present: number): Promise<void> {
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
