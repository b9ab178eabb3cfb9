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
