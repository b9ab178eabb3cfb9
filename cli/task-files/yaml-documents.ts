import { LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { CountersignError, messageOf, refuse } from '../../core/errors.ts';
import { excerpt, withoutFence } from '../../core/text.ts';
import { findMisreading, ODD_SPACE, oddSpaceMessage, QUOTE_PLACEHOLDERS } from './yaml-misreadings.ts';

/** The errors that come of a value which has YAML's own punctuation in it, such as `[ -f a ] && b` or `echo a: b`. */
const PUNCTUATION_ERRORS = ['BAD_SCALAR_START', 'BLOCK_AS_IMPLICIT_KEY', 'TAG_RESOLVE_FAILED', 'UNEXPECTED_TOKEN'];

/** The documents in YAML or JSON text, without the empty ones. `path` names the text in errors. */
export function parseDocuments(given: string, path: string): unknown[] {
  const text = withoutFence(given.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, { merge: true, lineCounter }).map((document) => {
    const [error] = document.errors;
    if (error) refuse('invalid', `${placeName(path)}: ${syntaxMessage(error, text.split('\n'))}`);
    const misreading = findMisreading(document, text, lineCounter);
    if (misreading) refuse('invalid', `${placeName(path)}, line ${misreading.line}: ${misreading.message}`);
    return withErrorLocation(path, () => document.toJS());
  });
  return documents.filter((document) => document !== null);
}

function syntaxMessage({ code, message, linePos }: YAMLError, lines: string[]): string {
  const fence = lines.findIndex((line) => line.startsWith('```'));
  if (fence >= 0)
    return `line ${fence + 1} is a Markdown fence, with text outside it. Keep only what is inside the fence`;

  const first = linePos?.[0].line ?? 1;
  // The parser may notice the fault only on the line after it.
  const odd = lines.findIndex(
    (line, index) => index >= first - 2 && index < (linePos?.[1]?.line ?? first) && hasOddSeparator(line),
  );
  if (odd >= 0) return `in line ${odd + 1} ${oddSpaceMessage(lines[odd] ?? '')}`;

  const line = lines[first - 1] ?? '';
  const cause = `this is neither YAML nor JSON: ${message.replace(/:\n[\s\S]*/, '')}, which reads ${JSON.stringify(excerpt(line, 80))}`;
  if (/^\s*\/[/*]/.test(line)) return `${cause}; a comment begins with #`;
  if (line.includes('{{')) return `${cause}; ${QUOTE_PLACEHOLDERS}`;
  if (code === 'BAD_DQ_ESCAPE') return `${cause}; write each backslash twice, or use single quotes in YAML`;
  return PUNCTUATION_ERRORS.includes(code) ? `${cause}; if that is one value, put all of it in single quotes` : cause;
}

/** Whether the line's indentation, or the space after its key, has an odd space in it. */
function hasOddSeparator(line: string): boolean {
  return ODD_SPACE.test(/^[\s\u200b-]*("?\w+"?:.)?/.exec(line)?.[0] ?? '');
}

export function placeName(place: string): string {
  return place.replace(/^-(?=,| |$)/, 'standard input');
}

export function withErrorLocation<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    refuse(error instanceof CountersignError ? error.code : 'invalid', `${placeName(place)}: ${messageOf(error)}`);
  }
}
