import { createHash } from 'node:crypto';

// Stored vectors depend on everything in this file. With any change, change DIMENSIONS too: that makes a new model.
const DIMENSIONS = 512;
/** Each word uses several slots, so a hash collision in one slot makes two words only slightly similar. */
const SLOTS_PER_FEATURE = 4;
/** Words are cut to this length, so that "embed", "embeds" and "embedding" match. */
const STEM_LENGTH = 5;

const STOP_WORDS = new Set(
  `a an and are as at be but by for from has have i in is it its of on or that the this to was we were with
   expected observed`.split(/\s+/),
);

/** Hashes a text's words into a vector. Texts are similar if they share words; meaning is ignored. */
export function lexicalVector(text: string): number[] {
  const vector = new Array<number>(DIMENSIONS).fill(0);
  for (const [feature, times] of featuresOf(text)) {
    const hash = createHash('sha256').update(feature).digest();
    for (let slot = 0; slot < SLOTS_PER_FEATURE; slot++) {
      const bits = hash.readUInt32BE(slot * 4);
      const index = (bits >>> 1) % DIMENSIONS;
      vector[index] = (vector[index] ?? 0) + (bits & 1 ? 1 : -1) * (1 + Math.log(times));
    }
  }
  return vector;
}

function featuresOf(text: string): Map<string, number> {
  // Chinese and Japanese put no spaces between words, so each ideograph counts as a word.
  const words = text
    .normalize('NFKC')
    .toLowerCase()
    .match(/\p{Ideographic}|(?:(?!\p{Ideographic})[\p{L}\p{M}\p{N}])+/gu);
  const counts = new Map<string, number>();
  for (const word of (words ?? []).filter((found) => !STOP_WORDS.has(found))) {
    const singular = word.replace(/(?<=\p{L}{3})s$/u, '');
    for (const feature of [word, `${singular.slice(0, STEM_LENGTH)}…`]) {
      counts.set(feature, (counts.get(feature) ?? 0) + 1);
    }
  }
  // Without any feature the vector would be all zeros, which has no cosine.
  return counts.size > 0 ? counts : new Map([[text, 1]]);
}
