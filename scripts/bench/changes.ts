// What `sql_changes` costs: the check, the worker's memory, and the writes to a tracked table.
import type { Countersign } from '../../client/index.ts';
import { track } from '../../operations/journal/track.ts';
import type { Cluster } from '../cluster.ts';
import { residentMegabytes } from './footprint.ts';
import { median, millisecondsOf, type Row, sampleInterleaved } from './measure.ts';

const TABLE_SIZES = { untracked: 100_000, small: 100_000, large: 10_000_000 };
type TableName = keyof typeof TABLE_SIZES;

export async function changes(cluster: Cluster): Promise<Row[]> {
  const { db, env } = cluster;
  for (const [table, size] of Object.entries(TABLE_SIZES)) {
    await db.query(`
      create table ${table} (id bigint primary key, owner text, email text, visits int, updated_at timestamptz);
      insert into ${table} select n, 'nadia', n || '@example.com', 0, now() from generate_series(1, ${size}) n`);
    await db.query(`vacuum analyze ${table}`);
  }
  await db.query('checkpoint');
  await track(env.DATABASE_URL, { tables: ['small', 'large'] });
  const agent = await cluster.agent('writer');
  const rows = [...(await checkTime(cluster, agent)), ...(await writes(cluster)), ...(await memory(cluster, agent))];
  await track(env.DATABASE_URL, { tables: [], remove: true });
  await db.query(`drop table ${Object.keys(TABLE_SIZES)}`);
  return rows;
}

/** Claims a task and changes `count` rows. `check` is a dry run that has to pass, and `end` cancels the task. */
async function changeRows(
  { operator, db }: Cluster,
  agent: Countersign,
  table: TableName,
  count: number,
): Promise<{ check(): Promise<void>; end(): Promise<unknown> }> {
  const entry = {
    table,
    change: 'update' as const,
    was: 'visits >= 0',
    where: 'visits > 0',
    columns: ['visits'],
    count,
  };
  const { id } = await operator.create({
    title: 'Count visits',
    criteria: [{ type: 'sql_changes', tables: [table], expect: [entry] }],
  });
  await agent.claim(id);
  await db.query(`update ${table} set visits = visits + 1 where id <= ${count}`);
  return {
    async check() {
      const { verdict, checks } = await agent.check(id, { result: '' });
      if (verdict !== 'PASS') throw new Error(`The check of ${count} changes did not pass: ${checks[0]?.observed}`);
    },
    end: () => operator.cancel(id, { reason: 'It has been measured.' }),
  };
}

async function checkTime(cluster: Cluster, agent: Countersign): Promise<Row[]> {
  const tasks = {
    small: await changeRows(cluster, agent, 'small', 10),
    large: await changeRows(cluster, agent, 'large', 10),
  };
  const { small, large } = await sampleInterleaved(
    { rounds: 40, warmUp: 5 },
    { small: () => millisecondsOf(tasks.small.check), large: () => millisecondsOf(tasks.large.check) },
  );
  for (const task of Object.values(tasks)) await task.end();
  const measure = 'sql_changes, 10 changes in 10,000,000 rows';
  return [{ measure, value: median(large), unit: 'ms', beside: ['100,000', median(small)], target: { atMost: 1.5 } }];
}

async function writes({ db }: Cluster): Promise<Row[]> {
  const client = await db.connect();
  let id = 0;
  const compare = async (measure: string, rounds: number, write: (table: TableName) => Promise<number>) => {
    const { tracked, untracked } = await sampleInterleaved(
      { rounds, warmUp: Math.ceil(rounds / 10) },
      { tracked: () => write('small'), untracked: () => write('untracked') },
    );
    return { measure, value: median(tracked), beside: ['untracked', median(untracked)] as Row['beside'] };
  };
  const oneRow = async (table: TableName): Promise<number> =>
    1000 * (await millisecondsOf(() => client.query(`update ${table} set visits = visits + 1 where id = $1`, [++id])));
  const allRows = async (table: TableName): Promise<number> => {
    await client.query(`vacuum ${table}`);
    return millisecondsOf(() => client.query(`update ${table} set visits = visits + 1`));
  };
  try {
    const durable = await compare('a tracked update of one row', 2000, oneRow);
    const bulk = await compare('a tracked update of 100,000 rows', 9, allRows);
    await client.query('set synchronous_commit = off');
    const unsynced = await compare('one row, without waiting for the disk', 2000, oneRow);
    return [
      { ...durable, unit: 'µs', target: { atMost: 1.5 } },
      { ...unsynced, unit: 'µs' },
      { ...bulk, unit: 'ms', target: { atMost: 4 } },
    ];
  } finally {
    client.release(true);
  }
}

async function memory(cluster: Cluster, agent: Countersign): Promise<Row[]> {
  const [worker] = cluster.workers;
  if (!worker) return [];
  const checkOf = async (count: number): Promise<{ megabytes: number; seconds: number }> => {
    await worker.stop();
    await worker.start();
    const task = await changeRows(cluster, agent, 'large', count);
    const seconds = (await millisecondsOf(task.check)) / 1000;
    const megabytes = residentMegabytes(worker, 'peak');
    await task.end();
    return { megabytes, seconds };
  };
  const [few, many] = [await checkOf(1000), await checkOf(1_000_000)];
  return [
    {
      measure: "a worker's peak memory, 1,000,000 changes",
      value: many.megabytes,
      unit: 'MB',
      beside: ['1,000', few.megabytes],
      // Two starts of one worker differ by a few percent.
      target: { atMost: 1.05 },
    },
    { measure: 'sql_changes, 1,000,000 changes', value: many.seconds, unit: 's' },
  ];
}
