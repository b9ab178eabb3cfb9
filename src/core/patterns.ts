import { RE2JS } from 're2js';

export interface Pattern {
  pattern: string;
  regex?: boolean | undefined;
  case_sensitive?: boolean | undefined;
}

/** RE2 matches in time linear in the text, whatever the pattern. Throws on a malformed one. */
export function compilePattern({ pattern, regex, case_sensitive }: Pattern): RE2JS {
  const source = pattern.normalize();
  const flags = RE2JS.MULTILINE | (case_sensitive ? 0 : RE2JS.CASE_INSENSITIVE);
  return RE2JS.compile(regex ? source : RE2JS.quote(source), flags);
}

/** The first match with the rest of its line, or null. */
export function findPattern(pattern: Pattern, text: string): string | null {
  // RE2's $ does not match before a carriage return.
  const normal = text.normalize().replaceAll('\r\n', '\n');
  const matcher = compilePattern(pattern).matcher(normal);
  if (!matcher.find()) return null;
  const lineStart = normal.slice(0, matcher.start()).lastIndexOf('\n') + 1;
  const lineEnd = normal.indexOf('\n', matcher.end());
  return normal.slice(Math.max(lineStart, matcher.start() - 80), lineEnd < 0 ? undefined : lineEnd).trim();
}
