// When each fault strikes, and whom.
import { setTimeout as sleep } from 'node:timers/promises';
import { FAULTS, type FaultKind, PARTS, type PartName, type Stage, type Strike } from './faults.ts';
import { inRounds, type SeededRandom } from './random.ts';

export interface PlannedFault {
  kind: FaultKind;
  part: PartName;
}

/** Keeps the work and the faults in step, so that every fault hits requests in flight. Both are from 0 to 1. */
export interface Pace {
  /** How much of the work has begun. */
  progress(): number;
  /** How much of it may begin. */
  limit: number;
}

/**
 * The kinds take turns, and so do the parts that each can hit. The one upgrade comes after a twentieth of the faults. Only
 * kills come before it, since the release is known not to survive all the others.
 */
export function planFaults(count: number, kinds: FaultKind[], random: SeededRandom): PlannedFault[] {
  const repeated = kinds.filter((kind) => kind !== 'upgrade');
  const opening: FaultKind[] = [];
  if (kinds.includes('upgrade')) {
    opening.push(...Array(kinds.includes('kill') ? Math.floor(count / 20) : 0).fill('kill'), 'upgrade');
  }
  const rest = Array.from({ length: repeated.length && count }, (_, index) => inRounds(repeated, index, random));
  return [...opening, ...rest].slice(0, count).map((kind, index, all) => {
    const turn = all.slice(0, index).filter((earlier) => earlier === kind).length;
    return { kind, part: inRounds<PartName>(FAULTS[kind].parts, turn, (...key) => random(kind, ...key)) };
  });
}

/** Yields each fault once it has struck and ended. One time in three, the next strikes another part at the same moment. */
export async function* inflict(
  stage: Stage,
  plan: PlannedFault[],
  { random, pace, stopped }: { random: SeededRandom; pace: Pace; stopped: AbortSignal },
): AsyncGenerator<PlannedFault> {
  for (let index = 0; index < plan.length; ) {
    const [first, next] = plan.slice(index) as [PlannedFault, PlannedFault?];
    const canJoin = next && next.part !== first.part && first.kind !== 'upgrade' && next.kind !== 'upgrade';
    const faults = canJoin && random('together', index) < 1 / 3 ? [first, next] : [first];
    faults.sort((a, b) => PARTS.indexOf(a.part) - PARTS.indexOf(b.part));

    pace.limit = (index + faults.length) / plan.length;
    const moment = (index + random('moment', index)) / plan.length;
    while (pace.progress() < moment) await sleep(20, null, { signal: stopped });
    await sleep(random('delay', index) * 500, null, { signal: stopped });

    const lengths = faults.map(({ kind }) => FAULTS[kind].seconds);
    const seconds = Math.max(...lengths.map(([least, most]) => least + random('length', index) * (most - least)));
    const strikes: Strike[] = [];
    try {
      for (const { kind, part } of faults) strikes.push(await FAULTS[kind].begin(stage, part, random(part, index)));
      const names = faults.map(({ kind, part }, n) => `${kind}: ${part} ${strikes[n]?.detail ?? ''}`.trim());
      const percent = `${Math.round(100 * pace.progress())}%`.padStart(4);
      console.error(
        `${new Date().toISOString().slice(11, 19)} ${percent}  ${names.join('; ')} (${seconds.toFixed(1)} s)`,
      );
      await sleep(seconds * 1000, null, { signal: stopped });
    } finally {
      for (const { end } of strikes) await end();
    }
    yield* faults;
    index += faults.length;
  }
}
