import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster, Part } from '../cluster.ts';
import type { SeededRandom } from './random.ts';

const KINDS = ['worker', 'server', 'postgres', 'temporal'] as const;
const MAX_DOWN_MS = 2000;

export type Kills = Record<(typeof KINDS)[number], number>;

export interface Plan {
  kills: number;
  random: SeededRandom;
  /** From 0 to 1. Kills are spread over the work, so that each one hits requests in flight. */
  progress(): number;
  stopped: AbortSignal;
}

/** Every four kills hit each kind once, in a random order. One time in three, the next victim dies at the same moment. */
export async function killAtRandom(cluster: Cluster, { kills, random, progress, stopped }: Plan): Promise<Kills> {
  const done: Kills = { worker: 0, server: 0, postgres: 0, temporal: 0 };
  const victims = Array.from({ length: Math.ceil(kills / KINDS.length) }, (_, round) =>
    KINDS.toSorted((a, b) => random('order', round, a) - random('order', round, b)),
  )
    .flat()
    .slice(0, kills);

  for (let index = 0; index < kills; ) {
    while (progress() < (0.85 * (index + random('moment', index))) / kills) await sleep(20, null, { signal: stopped });
    await sleep(random('delay', index) * 500);
    const kinds = [...new Set(victims.slice(index, index + (random('together', index) < 1 / 3 ? 2 : 1)))];
    const partOf = (kind: keyof Kills): Part =>
      kind === 'worker'
        ? (cluster.workers[Math.floor(random('worker', index) * cluster.workers.length)] as Part)
        : cluster[kind];
    await Promise.all(kinds.map((kind) => partOf(kind).kill()));
    for (const kind of kinds) done[kind] += 1;
    console.error(`${`${Math.round(100 * progress())}%`.padStart(4)}  killed ${kinds.join(' and ')}`);

    await sleep(random('down', index) * MAX_DOWN_MS);
    // Reverse order, since a worker needs the other parts in order to start.
    for (const kind of KINDS.toReversed()) if (kinds.includes(kind)) await partOf(kind).start();
    index += kinds.length;
  }
  return done;
}
