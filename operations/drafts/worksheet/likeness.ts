// Compares tasks by their titles' words. Numbers and dates are left out, since they differ between runs of one job.

/** The share of their words that two titles need in common to be alike. */
const ALIKE = 0.5;

const STOP_WORDS = new Set('a an and at by for in is it of on or the to with'.split(' '));
const CALENDAR_WORD =
  /^((mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)$/;

/** In lower case, and with digits apart from letters. Chinese and Japanese have no spaces, so an ideograph is a word. */
export function wordsOf(text: string): string[] {
  const words = text
    .normalize('NFKC')
    .toLowerCase()
    .match(/\p{N}+|\p{Ideographic}|(?:(?!\p{Ideographic})[\p{L}\p{M}])+/gu);
  return (words ?? []).filter((word) => !STOP_WORDS.has(word)).map((word) => word.replace(/^0+(?=\d)/, ''));
}

export function isValue(word: string): boolean {
  return /^\p{N}/u.test(word) || CALENDAR_WORD.test(word);
}

/** The words that say what kind of work a title is about. "Write report 7" and "Write report 12" have the same. */
export function kindOf(title: string): string[] {
  const words = wordsOf(title).filter((word) => !isValue(word));
  return words.length > 0 ? words : [title];
}

export function areAlike(one: readonly string[], other: readonly string[]): boolean {
  const all = new Set([...one, ...other]);
  const shared = [...all].filter((word) => one.includes(word) && other.includes(word));
  return shared.length >= ALIKE * all.size;
}

/** Each item joins the first group whose first item has a title like its own. */
export function groupByLikeness<Item extends { title: string }>(items: readonly Item[]): Item[][] {
  const groups: { kind: string[]; members: Item[] }[] = [];
  for (const item of items) {
    const kind = kindOf(item.title);
    const group = groups.find((candidate) => areAlike(candidate.kind, kind));
    if (group) group.members.push(item);
    else groups.push({ kind, members: [item] });
  }
  return groups.map(({ members }) => members);
}
