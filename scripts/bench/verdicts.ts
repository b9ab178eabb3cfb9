import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { Criterion } from '../../client/index.ts';
import type { Cluster } from '../cluster.ts';
import { type Implementation, type Implementations, RESULT, THREE_CRITERIA } from './implementations.ts';
import { median, millisecondsOf, quantile, type Row, sampleInterleaved } from './measure.ts';

const AGENTS = 32;
const TASKS_IN_A_BURST = 192;
/** V8 takes about a thousand tasks to optimise the server and the worker. */
const BURSTS = { rounds: 5, warmUp: 4 };
const SLOW_QUERIES = 24;
/** All of a worker's slots but one. */
const SLOW_COMMANDS = 15;
/** A pause before timing, so that this task's workflow is running and the previous one has ended. */
const SETTLE_MS = 50;

export function latencyOf(implementation: Implementation): () => Promise<number> {
  return async () => {
    const complete = await implementation();
    await sleep(SETTLE_MS);
    return millisecondsOf(complete);
  };
}

export async function latency({ floor, plainSql, countersign }: Implementations): Promise<Row[]> {
  const thirty = Array.from({ length: 10 }, () => THREE_CRITERIA).flat();
  const samples = await sampleInterleaved(
    { rounds: 150, warmUp: 30 },
    {
      floor: latencyOf(floor),
      ours: latencyOf(countersign()),
      sql: latencyOf(plainSql),
      thirty: latencyOf(countersign(thirty)),
    },
  );
  const ours = { value: median(samples.ours), unit: 'ms' };
  const slowest = { value: quantile(samples.ours, 0.99), unit: 'ms' };
  return [
    {
      measure: 'complete to verdict, median',
      ...ours,
      beside: ['the floor', median(samples.floor)],
      target: { atMost: 1.4 },
    },
    { measure: 'complete to verdict, p99', ...slowest, beside: ['the floor', quantile(samples.floor, 0.99)] },
    { measure: 'complete to verdict, median', ...ours, beside: ['plain SQL', median(samples.sql)] },
    { measure: 'complete to verdict, p99', ...slowest, beside: ['plain SQL', quantile(samples.sql, 0.99)] },
    {
      measure: '30 fast criteria',
      value: median(samples.thirty),
      unit: 'ms',
      beside: ['3', ours.value],
      target: { atMost: 1.5 },
    },
  ];
}

function rateOf({ db }: Cluster, implementation: Implementation): () => Promise<number> {
  return async () => {
    const burst = () =>
      pMap(Array.from({ length: TASKS_IN_A_BURST }), async () => (await implementation())(), { concurrency: AGENTS });
    const took = await millisecondsOf(burst);
    // Drain the embedding queue, or the backlog would slow the next implementation.
    while ((await db.query(`select from countersign.jobs where kind = 'embed' limit 1`)).rowCount) await sleep(200);
    return TASKS_IN_A_BURST / (took / 1000);
  };
}

export async function rate({ floor, plainSql, countersign }: Implementations, cluster: Cluster): Promise<Row[]> {
  const samples = await sampleInterleaved(BURSTS, {
    floor: rateOf(cluster, floor),
    ours: rateOf(cluster, countersign()),
    sql: rateOf(cluster, plainSql),
  });
  const ours = { measure: `verified tasks, ${AGENTS} agents`, value: median(samples.ours), unit: '/s' };
  return [
    { ...ours, beside: ['the floor', median(samples.floor)], target: { atLeast: 0.75 } },
    { ...ours, beside: ['plain SQL', median(samples.sql)] },
  ];
}

export async function rateWithClaims({ withClaim }: Implementations, cluster: Cluster): Promise<Row[]> {
  const { floor, ours } = await sampleInterleaved(BURSTS, {
    floor: rateOf(cluster, withClaim.floor),
    ours: rateOf(cluster, withClaim.countersign),
  });
  const measure = `claimed tasks with distinct criteria, ${AGENTS} agents`;
  return [{ measure, value: median(ours), unit: '/s', beside: ['the floor', median(floor)], target: { atLeast: 0.7 } }];
}

export async function besideSlowChecks({ countersign }: Implementations, cluster: Cluster): Promise<Row[]> {
  const { operator, db } = cluster;
  const quick = countersign([...THREE_CRITERIA, { type: 'command', run: 'true' }]);
  const sample = async (): Promise<number> =>
    median((await sampleInterleaved({ rounds: 40, warmUp: 5 }, { ms: latencyOf(quick) })).ms);
  const alone = await sample();

  const agent = await cluster.agent('slow');
  const query: Criterion = { type: 'sql_count', query: 'select count(*) from pg_sleep(600)', min: 1, timeout: '10m' };
  const command: Criterion = { type: 'command', run: 'sleep 600' };
  const ids = await pMap(
    [...Array<Criterion>(SLOW_QUERIES).fill(query), ...Array<Criterion>(SLOW_COMMANDS).fill(command)],
    async (criterion) => {
      const { id } = await operator.create({ title: 'Slow', criteria: [criterion] });
      return (await agent.complete(id, { result: RESULT, wait: 0 })).id;
    },
    { concurrency: 4 },
  );
  const value = await sample();

  const { rowCount: asleep } = await db.query(`select from pg_stat_activity where wait_event = 'PgSleep'`);
  const tasks = await pMap(ids, (id) => operator.get(id));
  if (asleep !== SLOW_QUERIES || tasks.some(({ verification }) => verification !== null)) {
    throw new Error('The slow checks did not hang, so the time beside them would mean nothing.');
  }
  await pMap(ids, (id) => operator.cancel(id, { reason: 'It has been measured.' }), { concurrency: 4 });
  const measure = `a verdict while ${ids.length} checks hang`;
  return [{ measure, value, unit: 'ms', beside: ['none', alone], target: { atMost: 1.5 } }];
}
