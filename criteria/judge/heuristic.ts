import { HEURISTIC } from '../../core/names.ts';
import type { Judge } from './judge.ts';

const MIN_CHARACTERS = 80;

/** Uses no tokens. Judges only the result's length, and reads neither the rubric nor the evidence. */
export const heuristicJudge: Judge = {
  estimate: () => 0,
  async rule({ result }) {
    const length = substantiveLength(result);
    return {
      verdict: length > MIN_CHARACTERS ? 'pass' : 'fail',
      reasons: [`${length} characters of substantive text, where more than ${MIN_CHARACTERS} pass`],
      model: HEURISTIC,
      input_tokens: 0,
      output_tokens: 0,
    };
  },
};

/** Padding does not count: runs of spaces or of one character, bare punctuation, or one word again and again. */
function substantiveLength(text: string): number {
  const words = text
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/(.)\1{3,}/gu, '$1$1$1')
    .split(/\s+/)
    .filter((word) => /[\p{L}\p{N}]/u.test(word));
  return [...words.filter((word, index) => word !== words[index - 1]).join(' ')].length;
}
