import type { Cluster } from '../cluster.ts';
import { growLedger } from './finished-tasks.ts';
import { median, millisecondsOf, type Row, sampleInterleaved } from './measure.ts';
import { openSession } from './open-pages.ts';

const [SMALL, LARGE] = [100_000, 1_000_000];

export async function scale(cluster: Cluster): Promise<Row[]> {
  const { operator } = cluster;
  const agent = await cluster.agent('archivist');
  const read = await openSession(cluster, 'watcher');
  const timed = (work: () => Promise<unknown>) => () => millisecondsOf(work);
  const search = (q: string) =>
    timed(async () => {
      const { items } = await operator.list({ q });
      if (items.length === 0) throw new Error(`Nothing has "${q}", so the time of its search would mean nothing.`);
    });
  const measureAt = async (size: number) => {
    await growLedger(cluster, size);
    const reads = await sampleInterleaved(
      { rounds: 30, warmUp: 3 },
      {
        audit: timed(operator.audit),
        'task list': timed(() => operator.list()),
        "the fleet's page": timed(() => read('/agents')),
        'the page of tasks, with its total': timed(() => read('/tasks')),
        next: timed(() => agent.next()),
        'text search for part of an id': search('py-73519'),
        'text search for a word of every title': search('documents'),
      },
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
      target: { atMost: 2 },
    }),
  );
  const measure = 'audit, 1,000,000 finished tasks';
  return [...ratios, { measure, value: median(large.audit), unit: 'ms', target: { atMost: 1000 } }];
}
