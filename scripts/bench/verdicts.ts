import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { Criterion } from '../../src/client/index.ts';
import type { Cluster } from '../cluster.ts';
import { type Contestant, type Contestants, RESULT, THREE_CRITERIA } from './contestants.ts';
import { inTurns, median, millisecondsOf, quantile, type Row } from './measure.ts';

const AGENTS = 32;
const TASKS_IN_A_BURST = 192;
const SLOW_OF_EACH_KIND = 24;
/** So that the workflow is running, and the last one has ended, when the clock starts. */
const SETTLE_MS = 50;

function latencyOf(contestant: Contestant): () => Promise<number> {
  return async () => {
    const complete = await contestant();
    await sleep(SETTLE_MS);
    return millisecondsOf(complete);
  };
}

export async function latency({ floor, plainSql, countersign }: Contestants): Promise<Row[]> {
  const thirty = Array.from({ length: 10 }, () => THREE_CRITERIA).flat();
  const samples = await inTurns(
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
      target: { atMost: 1.8 },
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

export async function rate({ floor, plainSql, countersign }: Contestants, { db }: Cluster): Promise<Row[]> {
  const rateOf = (contestant: Contestant) => async (): Promise<number> => {
    const burst = () =>
      pMap(Array.from({ length: TASKS_IN_A_BURST }), async () => (await contestant())(), { concurrency: AGENTS });
    const took = await millisecondsOf(burst);
    // Or the next contestant would pay for what is left to embed.
    while ((await db.query('select from countersign.embedding_queue limit 1')).rowCount) await sleep(200);
    return TASKS_IN_A_BURST / (took / 1000);
  };
  const samples = await inTurns(
    { rounds: 3, warmUp: 1 },
    { floor: rateOf(floor), ours: rateOf(countersign()), sql: rateOf(plainSql) },
  );
  const ours = { measure: `verified tasks, ${AGENTS} agents`, value: median(samples.ours), unit: '/s' };
  return [
    { ...ours, beside: ['the floor', median(samples.floor)], target: { atLeast: 0.7 } },
    { ...ours, beside: ['plain SQL', median(samples.sql)] },
  ];
}

export async function besideSlowChecks({ countersign }: Contestants, cluster: Cluster): Promise<Row[]> {
  const { operator } = cluster;
  const sample = async (): Promise<number> =>
    median((await inTurns({ rounds: 40, warmUp: 5 }, { ms: latencyOf(countersign()) })).ms);
  const alone = await sample();

  const agent = await cluster.agent('slow');
  const slow: Criterion[] = [
    { type: 'sql_count', query: 'select count(*) from pg_sleep(600)', min: 1, timeout: '10m' },
    { type: 'command', run: 'sleep 600' },
  ];
  const ids = await pMap(
    slow.flatMap((criterion) => Array<Criterion>(SLOW_OF_EACH_KIND).fill(criterion)),
    async (criterion) => {
      const { id } = await operator.create({ title: 'Slow', criteria: [criterion] });
      return (await agent.complete(id, { result: RESULT, wait: 0 })).id;
    },
    { concurrency: 4 },
  );
  const value = await sample();
  await pMap(ids, (id) => operator.cancel(id, { reason: 'It has been measured.' }), { concurrency: 4 });
  return [{ measure: `a verdict while ${ids.length} checks hang`, value, unit: 'ms', beside: ['none', alone] }];
}
