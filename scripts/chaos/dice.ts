import { createHash } from 'node:crypto';

/** A number from 0 to 1 that depends only on the seed and the key, and not on the order of calls. */
export type Dice = (...question: (string | number)[]) => number;

export function diceOf(seed: string): Dice {
  return (...question) =>
    createHash('sha256')
      .update([seed, ...question].join('/'))
      .digest()
      .readUInt32BE() /
    2 ** 32;
}
