// What a judge is shown without the criterion naming it: the patch, and the lines that a text cites. A cut is marked in
// the text, and the judge decides whether its rubric depends on the missing part.
import type { Patch, PatchedFile } from '../../core/contract/evidence.ts';
import { fairShare } from '../../core/shortening.ts';
import { count, excerpt } from '../../core/text.ts';
import type { CitedPlace } from '../references/cited-lines.ts';
import { mayHoldSecrets } from '../workspace/data-folders.ts';
import type { Evidence } from './judge.ts';

/** In characters, of the patch and of all that a criterion's result, or its files, cite. */
export const [MAX_PATCH_LENGTH, MAX_CITED_LENGTH] = [64_000, 32_000];
const MAX_FILES = 100;
const IF_IT_MATTERS = 'say "cannot_tell" if the rubric depends on what is left out';

export function patchEvidence({ files, not_kept, uncommitted }: Patch): Evidence {
  const listed = [...files].sort((a, b) => Number(a.generated) - Number(b.generated)).slice(0, MAX_FILES);
  const diffs = listed.map((file) => (whyNotShown(file) ? '' : (file.diff ?? '')));
  const share = fairShare(
    diffs.map(({ length }) => length),
    MAX_PATCH_LENGTH,
  );
  const parts = listed.map((file, index) => {
    const diff = diffs[index] ?? '';
    const name = `${JSON.stringify(excerpt(file.path, 200))} (${file.change})`;
    if (diff === '') return leftOut(`the diff of ${name}, which ${whyNotShown(file)}`);
    const shown = firstLines(diff, share);
    return file.cut || shown !== diff ? `${shown}${leftOut(`the rest of the diff of ${name}`)}` : diff;
  });
  const unlisted = files.length - listed.length + not_kept;
  const text = parts.join('') + (unlisted > 0 ? leftOut(count(unlisted, 'more changed file')) : '');
  const label = uncommitted
    ? 'the patch since the task was claimed, which may include uncommitted changes by others'
    : "the patch of the agent's commits";
  return background(label, text);
}

function whyNotShown({ path, generated, diff, cut }: PatchedFile): string | undefined {
  if (mayHoldSecrets(path)) return 'may hold secrets';
  if (generated) return 'looks generated';
  return diff ? undefined : cut ? 'is too large or private' : 'is binary';
}

/** Undefined if nothing is cited. Each line has its number, so that a file's content cannot pass for another place. */
export function citedText(
  { places, more }: { places: CitedPlace[]; more: boolean },
  maxLength: number,
): string | undefined {
  const texts = places.map(({ first, text }) =>
    text
      .split('\n')
      .map((line, index) => `${first + index}: ${line}\n`)
      .join(''),
  );
  const share = fairShare(
    texts.map(({ length }) => length),
    maxLength,
  );
  const parts = places.map(({ path, first, last, cut }, index) => {
    const shown = firstLines(texts[index] ?? '', share);
    const mark = cut || shown !== texts[index] ? leftOut('the rest of these lines') : '';
    return `${JSON.stringify(excerpt(path, 200))}, lines ${first} to ${last}\n${shown}${mark}`;
  });
  return parts.join('\n') + (more ? leftOut('further cited places') : '') || undefined;
}

/** Stands for a part that is not shown at all, so that the judge does not conclude that there is none. */
export function withheld(label: string, reason: string): Evidence {
  return background(label, leftOut(`all of it, since ${reason}`));
}

export function background(label: string, text: string): Evidence {
  const hasCut = /^\[… left out: /m.test(text);
  return { label: hasCut ? `${label} (${IF_IT_MATTERS})` : label, text: text.trimEnd(), cut: false };
}

function leftOut(what: string): string {
  return `[… left out: ${what} …]\n`;
}

/** Whole lines only, since masking would not recognise half of a credential. */
function firstLines(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : text.slice(0, text.lastIndexOf('\n', maxLength - 1) + 1);
}
