import { createHash } from 'node:crypto';

/** A number from 0 to 1 that depends only on the seed and the key, and not on the order of calls. */
export type SeededRandom = (...key: (string | number)[]) => number;

export function seededRandom(seed: string): SeededRandom {
  return (...key) =>
    createHash('sha256')
      .update([seed, ...key].join('/'))
      .digest()
      .readUInt32BE() /
    2 ** 32;
}

/** The item that a number from 0 to 1 stands for. */
export function pick<Item>(items: readonly Item[], number: number): Item {
  return items[Math.floor(number * items.length)] as Item;
}

/** The item at `index` of an endless series in which each round has every item once, in a random order. */
export function inRounds<Item extends string>(items: readonly Item[], index: number, random: SeededRandom): Item {
  const round = Math.floor(index / items.length);
  return items.toSorted((a, b) => random('order', round, a) - random('order', round, b))[index % items.length] as Item;
}
