import { RE2JS } from 're2js';

const CONTEXT_BEFORE_MATCH = 80;

export interface Pattern {
  pattern: string;
  regex?: boolean | undefined;
  case_sensitive?: boolean | undefined;
}

/** Matching costs at most the text's length times this. Throws on a malformed regular expression. */
export function costPerCharacter(pattern: Pattern): number {
  return pattern.regex ? compile(pattern).programSize() : 1;
}

/** The line of the first match, or null. */
export function findPattern(pattern: Pattern, text: string): string | null {
  const normal = normalise(text);
  const start = pattern.regex ? regexIndex(pattern, normal) : literalIndex(pattern, normal);
  if (start < 0) return null;
  const lineStart = normal.slice(0, start).lastIndexOf('\n') + 1;
  const lineEnd = normal.indexOf('\n', start + 1);
  return normal.slice(Math.max(lineStart, start - CONTEXT_BEFORE_MATCH), lineEnd < 0 ? undefined : lineEnd).trim();
}

/** RE2 matches in time linear in the text, whatever the pattern. */
function compile({ pattern, case_sensitive }: Pattern): RE2JS {
  return RE2JS.compile(normalise(pattern), RE2JS.MULTILINE | (case_sensitive ? 0 : RE2JS.CASE_INSENSITIVE));
}

function regexIndex(pattern: Pattern, text: string): number {
  const matcher = compile(pattern).matcher(text);
  return matcher.find() ? matcher.start() : -1;
}

function literalIndex({ pattern, case_sensitive }: Pattern, text: string): number {
  return case_sensitive ? text.indexOf(normalise(pattern)) : fold(text).indexOf(fold(normalise(pattern)));
}

// Lower case alone would make İ two characters, and spell Σ differently at the end of a word.
function fold(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase().replaceAll('ς', 'σ');
}

// RE2's $ does not match before a carriage return.
function normalise(text: string): string {
  return text.normalize().replaceAll('\r\n', '\n');
}
