import type { Cheat, ProbeResult } from '../contract/probe.ts';
import { count } from '../text.ts';

/** For people and models. `clean` is applied to each line, which may quote rows, files and test output. */
export function probeReport({ cheats, warnings }: ProbeResult, clean = (line: string): string => line): string {
  const width = Math.max(0, ...cheats.map(({ name }) => name.length));
  const lines = cheats.flatMap(({ name, passes, detail, advice }) => [
    `  ${labelOf(passes).padEnd(9)}  ${name.padEnd(width)}  ${clean(detail)}`,
    // The indentation of the YAML has to stay.
    ...(advice?.split('\n') ?? []).map((line) => `    ${line.replace(/\S.*/s, clean)}`),
  ]);
  return [headline(cheats), ...lines, ...warnings.map((warning) => `  warning: ${clean(warning)}`)].join('\n');
}

function labelOf(passes: Cheat['passes']): string {
  return passes === null ? 'not tried' : passes ? 'PASSES' : 'caught';
}

function headline(cheats: Cheat[]): string {
  const [passing = 0, open = 0] = [true, null].map(
    (passes) => cheats.filter((cheat) => cheat.passes === passes).length,
  );
  if (cheats.length === 0) return 'No cheat applies to these criteria.';
  const found =
    passing === 0 ? 'No cheat was found to pass' : `${count(passing, 'cheat')} ${passing === 1 ? 'passes' : 'pass'}`;
  return open === 0 ? `${found}.` : `${found}, and ${open} could not be tried.`;
}
