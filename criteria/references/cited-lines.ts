// The lines that a text cites, for a reader who judges whether they bear the text out.
import { storable } from '../../core/text.ts';
import { type CheckContext, isFinding } from '../define.ts';
import { mayHoldSecrets } from '../workspace/data-folders.ts';
import { proseOf, readCitations } from './citations.ts';
import { type FilesContext, openCitedFiles } from './cited-files.ts';

const MAX_PLACES = 100;
const MAX_LOOKED_UP = 1000;
/** In characters: of one place, and of all. */
const [MAX_LENGTH, MAX_TOTAL_LENGTH] = [8000, 64_000];

export interface CitedPlace {
  /** From the workspace. */
  path: string;
  first: number;
  last: number;
  /** Those lines of the file, masked if the context has a mask. */
  text: string;
  /** `text` is only their start. */
  cut: boolean;
}

/**
 * Each place with lines that `text` cites, once, in the text's order. `from` is the text's own path, if it is a file.
 * A place that is not in the workspace, or whose file may hold secrets, is left out. `more` says that a limit left out others.
 */
export async function citedLines(
  text: string,
  context: FilesContext & Partial<Pick<CheckContext, 'mask'>>,
  from?: string,
): Promise<{ places: CitedPlace[]; more: boolean }> {
  const cited = readCitations(proseOf(text)).flatMap((citation) =>
    citation.kind === 'file' && citation.lines && citation.path ? { ...citation, lines: citation.lines } : [],
  );
  const files = cited.length > 0 && (await openCitedFiles(context));
  if (!files || isFinding(files)) return { places: [], more: false };
  const places: CitedPlace[] = [];
  let room = MAX_TOTAL_LENGTH;
  for (const citation of cited.slice(0, MAX_LOOKED_UP)) {
    context.signal.throwIfAborted();
    const [first, last] = citation.lines;
    const [file] = await files.find(citation, from);
    if (!file || mayHoldSecrets(file.path)) continue;
    if (places.some((place) => place.path === file.path && place.first === first && place.last === last)) continue;
    const lines = await files.readLines(file);
    if (!lines || first < 1 || first > last || last > lines.length) continue;
    if (places.length === MAX_PLACES || room === 0) return { places, more: true };
    const whole = lines.slice(first - 1, last).join('\n');
    const masked = context.mask?.(whole) ?? whole;
    const kept = masked.slice(0, Math.min(MAX_LENGTH, room));
    room -= kept.length;
    places.push({ path: file.path, first, last, text: storable(kept), cut: kept.length < masked.length });
  }
  return { places, more: cited.length > MAX_LOOKED_UP };
}
