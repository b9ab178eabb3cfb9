// `allow_failing_before`: which failures are the same as at the baseline.
import { listSome } from '../../core/text.ts';
import type { Baseline } from './baseline.ts';
import { type Entry, hasFailed, nameOf, type ReportedEntry } from './entry.ts';
import { hasPanicked } from './report.ts';
import { standInsOf } from './stand-ins.ts';

/** How runners say that tests failed: most with 1, CTest with 8 and cargo-nextest with 100. */
const USUAL_EXIT_CODES = [1, 8, 100];

export const NOT_ALLOWED =
  'allow_failing_before does not cover a file that does not load, a failed hook, a panic, or a test that shares its name with one that did not fail';

export function findAllowedFailures(baseline: Baseline, entries: ReportedEntry[]): ReportedEntry[] {
  const failedBefore = byName(baseline.entries.filter(hasFailed));
  const now = byName(entries);
  const standIns = standInsOf(entries);
  return entries.filter((entry) => {
    // These keep other tests from running, and the work may have broken those.
    if (!hasFailed(entry) || standIns.has(entry) || hasPanicked(entry)) return false;
    const earlier = (failedBefore.get(nameOf(entry)) ?? []).filter(({ file }) => !file || file === entry.file);
    const copies = (now.get(nameOf(entry)) ?? []).filter(({ file }) => !earlier[0]?.file || file === entry.file);
    // Of two tests with one name, the one that passed may be the one that fails now.
    return copies.length <= earlier.length;
  });
}

/** Any other exit code means that more went wrong than the allowed failures. */
export function isExitCodeOfFailures({ exitCode: atBaseline }: Baseline, exitCode: number | null): boolean {
  return (atBaseline === undefined ? USUAL_EXIT_CODES : [atBaseline]).some((code) => code === exitCode);
}

/** Names the failures at the baseline that the work has to fix all the same. */
export function notAllowedWarning(baseline: Baseline, entries: ReportedEntry[]): string | undefined {
  const allowed = new Set(findAllowedFailures(baseline, entries));
  const names = new Set(entries.filter((entry) => hasFailed(entry) && !allowed.has(entry)).map(nameOf));
  return names.size > 0 ? `${listSome([...names])} may not go on failing: ${NOT_ALLOWED}` : undefined;
}

function byName(entries: Entry[]): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) {
    if (!groups.get(nameOf(entry))?.push(entry)) groups.set(nameOf(entry), [entry]);
  }
  return groups;
}
