import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import pMap from 'p-map';
import { CLI, type Cluster, type Part } from '../cluster.ts';
import { THREE_CRITERIA } from './implementations.ts';
import { median, millisecondsOf, type Row, sampleInterleaved } from './measure.ts';

const [REST_SECONDS, IDLE_SECONDS] = [60, 120];
const TICKS_A_SECOND = 100;

function cpuSeconds({ pid }: Part): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(11, 13) ?? [];
  return (Number(user) + Number(system)) / TICKS_A_SECOND;
}

export function residentMegabytes({ pid }: Part, when: 'now' | 'peak' = 'now'): number {
  const line = when === 'peak' ? /VmHWM:\s+(\d+)/ : /VmRSS:\s+(\d+)/;
  return Number(line.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

export async function idle({ server, workers, interrupted }: Cluster): Promise<Row[]> {
  const used = (): number => [server, ...workers].reduce((total, part) => total + cpuSeconds(part), 0);
  // V8 collects garbage for about a minute after the last work, which doubles the figure for that long.
  await sleep(REST_SECONDS * 1000, null, { signal: interrupted });
  const before = used();
  await sleep(IDLE_SECONDS * 1000, null, { signal: interrupted });
  const value = (100 * (used() - before)) / IDLE_SECONDS;
  return [{ measure: 'idle worker and server', value, unit: '% of a core', target: { atMost: 2 } }];
}

export async function commandLine({ operator, env }: Cluster): Promise<Row[]> {
  const { id } = await operator.create({ title: 'Shown', criteria: THREE_CRITERIA });
  // A bare environment: NODE_EXTRA_CA_CERTS, say, slows both commands equally and would make the ratio look better.
  const timed =
    (...args: string[]) =>
    () =>
      millisecondsOf(() =>
        execa(process.execPath, args, { env: { PATH: process.env.PATH, ...env }, extendEnv: false }),
      );
  const { bare, show } = await sampleInterleaved(
    { rounds: 40, warmUp: 3 },
    { bare: timed('-e', '0'), show: timed(CLI, 'task', 'show', id) },
  );
  await operator.cancel(id, { reason: 'It has been measured.' });
  return [
    {
      measure: 'countersign task show',
      value: median(show),
      unit: 'ms',
      beside: ['node -e 0', median(bare)],
      target: { atMost: 3 },
    },
  ];
}

export async function memory({ operator, workers: [worker], interrupted: signal }: Cluster): Promise<Row[]> {
  if (!worker) return [];
  await worker.stop();
  await worker.start();
  const afterOpening = async (more: number): Promise<number> => {
    const create = () => operator.create({ title: 'Open', criteria: THREE_CRITERIA });
    await pMap(Array.from({ length: more }), create, { concurrency: 4, signal });
    // Wait until the worker has processed the new tasks.
    for (let before = -1; cpuSeconds(worker) - before > 0.2; await sleep(2000)) before = cpuSeconds(worker);
    return residentMegabytes(worker);
  };
  const [few, many] = [await afterOpening(1000), await afterOpening(9000)];
  const row = { measure: 'worker memory, 10,000 open tasks', value: many, unit: 'MB' };
  return [
    { ...row, beside: ['1,000', few], target: { atMost: 1.5 } },
    { ...row, target: { atMost: 1000 } },
  ];
}
