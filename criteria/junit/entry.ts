import type { Element } from './xml.ts';

export type Outcome = 'passed' | 'failed' | 'skipped' | 'unknown';

/** A test in a report, or a stand-in for tests that could not run. */
export interface Entry {
  /** The class, the package or the file. */
  suite: string;
  /** Empty where the entry stands for its whole suite. */
  name: string;
  outcome: Outcome;
  file?: string | undefined;
}

/** An entry of the current run, with details that a baseline does not store. */
export interface ReportedEntry extends Entry {
  element: Element;
  /** The `describe` blocks around the test, where its name leaves them out. */
  groups: string[];
  /** The runner never gives two tests the same name, so a repeated entry is a retry. */
  hasUniqueName?: boolean;
  /** It looks passed, but its suite's totals count tests as not run without saying which. */
  mayBeSkipped?: boolean;
}

export function nameOf({ suite, name }: Entry): string {
  return suite === name ? name : [suite, name].filter(Boolean).join(' > ');
}

export function hasFailed({ outcome }: Entry): boolean {
  return outcome === 'failed';
}

export function hasPassed({ outcome }: Entry): boolean {
  return outcome === 'passed';
}

export function hasRun({ outcome }: Entry): boolean {
  return outcome !== 'skipped';
}

/** The entries of `wanted` that are not in `present`. Two tests with the same name count as two. */
export function lacking<Wanted extends Entry>(wanted: Wanted[], present: Entry[]): Wanted[] {
  const left = new Map<string, number>();
  for (const name of present.map(nameOf)) left.set(name, (left.get(name) ?? 0) + 1);
  return wanted.filter((entry) => {
    const copies = left.get(nameOf(entry)) ?? 0;
    left.set(nameOf(entry), copies - 1);
    return copies <= 0;
  });
}

/** Returns a binary search for whether the name of any entry starts with a prefix. */
export function prefixSearch(entries: Entry[]): (prefix: string) => boolean {
  // jest and CTest repeat the name as the suite, so a shared prefix does not relate two of their tests.
  const names = entries
    .filter(({ suite, name }) => suite !== name)
    .map(nameOf)
    .sort();
  return (prefix) => {
    let [low, high] = [0, names.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((names[middle] as string) < prefix) low = middle + 1;
      else high = middle;
    }
    return names[low]?.startsWith(prefix) ?? false;
  };
}

/** Two checkouts of a project must give its tests the same names. */
export function relativeTo(folder: string, path: string): string {
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;
}
