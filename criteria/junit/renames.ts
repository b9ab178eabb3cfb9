// Tells tests whose names change by themselves, with a time or a random value, from tests that are gone.
import { type Entry, hasPassed, hasRun, lacking } from './entries.ts';

/** With fewer, a word is more likely to number a test than to be a time or a random value. */
const DIGITS_IN_VALUE = 3;

/** Whether each lost test's suite has another in its place, which passes if the lost one ran. */
export function mayBeRenamed(lost: Entry[], added: Entry[]): boolean {
  // jest and CTest repeat the name as the suite.
  return replaces(lost, added, ({ suite, name }) => [suite === name ? '' : withoutValues(suite), '']);
}

/** Whether the names of the others also differ only in values. */
export function differOnlyInValues(lost: Entry[], added: Entry[]): boolean {
  return replaces(lost, added, ({ suite, name }) => [withoutValues(suite), withoutValues(name)]);
}

function replaces(lost: Entry[], added: Entry[], keyOf: (entry: Entry) => [string, string]): boolean {
  const keyed = (entries: Entry[]): Entry[] =>
    entries.map((entry) => {
      const [suite, name] = keyOf(entry);
      return { suite, name, outcome: entry.outcome };
    });
  const covers = (wanted: Entry[], present: Entry[]): boolean => lacking(keyed(wanted), keyed(present)).length === 0;
  return covers(lost, added) && covers(lost.filter(hasRun), added.filter(hasPassed));
}

function withoutValues(text: string): string {
  return text.replace(/[\w.:-]+/g, (word) => (word.replace(/\D/g, '').length < DIGITS_IN_VALUE ? word : '#'));
}
