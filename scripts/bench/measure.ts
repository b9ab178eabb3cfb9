/** One line of the report. */
export interface Row {
  measure: string;
  value: number;
  /** What the value is compared with, in the same unit. */
  beside?: [name: string, value: number];
  unit: string;
  /** The target for the ratio or, without `beside`, for the value. */
  target?: { atMost: number } | { atLeast: number };
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function quantile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1] ?? Number.NaN;
}

export function median(samples: number[]): number {
  return quantile(samples, 0.5);
}

/** Interleaves the samplers, so that other load on the machine affects all equally. The first rounds only warm up. */
export async function sampleInterleaved<Name extends string, Sample>(
  { rounds, warmUp }: { rounds: number; warmUp: number },
  samplers: Record<Name, () => Promise<Sample>>,
): Promise<Record<Name, Sample[]>> {
  const entries = (Object.keys(samplers) as Name[]).map((name) => [name, [] as Sample[]] as const);
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, samples] of entries) {
      const sample = await samplers[name]();
      if (round >= 0) samples.push(sample);
    }
  }
  return Object.fromEntries(entries) as Record<Name, Sample[]>;
}
