import { RE2JS } from 're2js';

const CONTEXT_BEFORE_MATCH = 80;

export interface Pattern {
  pattern: string;
  regex?: boolean | undefined;
  case_sensitive?: boolean | undefined;
}

export interface CompiledPattern {
  /** Matching costs at most the text's length times this. */
  costPerCharacter: number;
  /** The line of the first match, or null. */
  find(text: string): string | null;
}

/** Throws on a malformed regular expression. RE2 matches in time linear in the text, whatever the pattern. */
export function compilePattern(pattern: Pattern): CompiledPattern {
  const flags = RE2JS.MULTILINE | (pattern.case_sensitive ? 0 : RE2JS.CASE_INSENSITIVE);
  const regex = pattern.regex ? RE2JS.compile(normalise(pattern.pattern), flags) : undefined;
  return {
    costPerCharacter: regex?.programSize() ?? 1,
    find(text) {
      const normal = normalise(text);
      const start = regex ? regexIndex(regex, normal) : literalIndex(pattern, normal);
      return start < 0 ? null : lineAt(normal, start);
    },
  };
}

function lineAt(normal: string, start: number): string {
  const lineStart = normal.slice(0, start).lastIndexOf('\n') + 1;
  const lineEnd = normal.indexOf('\n', start + 1);
  return normal.slice(Math.max(lineStart, start - CONTEXT_BEFORE_MATCH), lineEnd < 0 ? undefined : lineEnd).trim();
}

function regexIndex(regex: RE2JS, text: string): number {
  const matcher = regex.matcher(text);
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
