import { RE2JS } from 're2js';
import { excerpt } from '../../core/text.ts';
import {
  literals,
  needsPadding,
  PADDED_WIDTH,
  padRegex,
  padText,
  type Token,
  tokenise,
  toRe2Syntax,
  unpadIndex,
  widenWordClasses,
} from './regex.ts';
import { withoutTerminalCodes, withPlainTypography } from './typography.ts';

const CONTEXT_BEFORE_MATCH = 80;
const LETTER_OR_DIGIT = /(?!\p{Default_Ignorable_Code_Point})[\p{L}\p{N}]/u;

/** Detects patterns that may look for a colour code or a carriage return, which must then not be stripped. */
const NAMES_CONTROL_CHARACTERS = /\\[x0r[]|\\p\{?C|\[(?:\d+;)*\d*m|:(?:cntrl|print):| -~|[^\P{Cc}\n\t]|[\u2028\u2029]/u;

/** A regular expression such as [^—] or [[:ascii:]] tells typographic characters from plain ones. */
const TELLS_CHARACTERS_APART = /\\x|:(?:ascii|print):| -~|\[\^[^\]]*[^\p{ASCII}\p{L}]/u;

/** Syntax that suggests a regular expression. "a | b", "C++", "(1)", "[ok]", "$5" and "C:\data" are text. */
const REGEX_SYNTAX =
  /[^\s|]\|[^\s|]|\.[*+]|\\[dsw][*+{]|(?<![\w:])\\[bd]|\\b$|\\[.([]|\[\^?(?:a-z|A-Z|0-9)|\(\?[:i]|^\^|[\p{L})\]]\$$/u;

/** "[Ee]rreur", "[eé]chec", "erreurs?", "colou?r", "(s)?", "a{2}" and "/erreur/i". "Done?", "a[ij]" and "/tmp/" are text. */
const REGEX_IDIOMS = [
  /\[(\p{L})\1\]/iu,
  /(?<!\p{L})\[\p{Ll}{2,4}\]\p{Ll}{2}|\p{Ll}\[\p{Ll}{2,4}\]\p{Ll}/u,
  /^\p{L}+[sx]\?$|^\p{Ll}+e\?$|\p{L}s\? \p{Ll}|^\p{L}+\?\p{Ll}+$|\(\p{L}{1,3}\)\?|[\p{L}\]]\{\d+,\d*\}/u,
];
/** A regex between slashes, as in JavaScript and sed. Paths such as "/var/log/" or "/api/users" do not match. */
const BETWEEN_SLASHES = /^\/(?:[^/]+\/(?:i[gmsu]{0,3}|g[imsu]{0,3}|mi)|[^/]*[|\\*+?^$[(][^/]*\/[msu]{0,3})$/;

export interface Pattern {
  pattern: string;
  regex?: boolean | undefined;
  case_sensitive?: boolean | undefined;
}

export interface CompiledPattern {
  /** One pass over a text costs at most its length times this. */
  costPerCharacter: number;
  /** The most that `find` can cost, in the same unit. */
  costOf(text: string): number;
  /** The line of the first match, or null. */
  find(text: string): string | null;
}

/** Where the first match starts, or -1. */
type IndexIn = (text: string) => number;

/**
 * Throws on a malformed regular expression. RE2 matches in time linear in the text, whatever the pattern.
 * The pattern is looked for as it is written and then, unless it is case-sensitive, with plain typography on both sides.
 */
export function compilePattern({ pattern, regex, case_sensitive }: Pattern): CompiledPattern {
  const source = normalise(pattern);
  const flags = RE2JS.MULTILINE | (case_sensitive ? 0 : RE2JS.CASE_INSENSITIVE);
  // Compile the expression as written first, so that validation and error messages refer to the author's text.
  const costPerCharacter = regex ? RE2JS.compile(source, flags).programSize() : 1;
  const searchFor = (tokens: Token[]): IndexIn =>
    regex ? regexSearch(tokens, flags) : literalSearch(tokens, case_sensitive);

  const tokens = regex ? tokenise(source) : literals(source);
  const plainTokens = inPlainTypography(tokens);
  const isPlain = tokens.map(toRe2Syntax).join('') === plainTokens.map(toRe2Syntax).join('');
  const exactIndex = searchFor(tokens);
  const plainIndex = isPlain ? exactIndex : searchFor(plainTokens);
  const isExact = case_sensitive || !LETTER_OR_DIGIT.test(source) || (regex && TELLS_CHARACTERS_APART.test(source));
  const readsCodes = NAMES_CONTROL_CHARACTERS.test(source);

  return {
    costPerCharacter,
    costOf(text) {
      const passes = /[^ -~\n\t]/.test(text) || !isPlain ? 1 + Number(readsCodes) + Number(!isExact) : 1;
      return costPerCharacter * text.length * passes * (needsPadding(tokens, text) ? PADDED_WIDTH : 1);
    },
    find(text) {
      const raw = normalise(text);
      const shown = withoutTerminalCodes(raw);
      for (const reading of new Set(readsCodes ? [raw, shown] : [shown])) {
        const start = exactIndex(reading);
        if (start >= 0) return lineAt(reading, start);
      }
      if (isExact) return null;
      const plain = withPlainTypography(shown);
      const start = isPlain && plain === shown ? -1 : plainIndex(plain);
      return start < 0 ? null : lineAt(shown, sameLineAndColumn(plain, start, shown));
    },
  };
}

/** Warns of a pattern that may be misread: with `no_error` it would find nothing, and so pass everything. */
export function patternWarning({ pattern, regex }: Pattern): string | undefined {
  const named = `the pattern "${excerpt(pattern.replaceAll('\b', '\\b'), 100)}"`;
  if (pattern.includes('\b')) {
    return (
      `${named} holds a backspace character, which is what \\b means between double quotes. ` +
      `For a word boundary write \\\\b in JSON, or use single quotes in YAML${regex ? '' : ', and set regex: true'}`
    );
  }
  if (regex !== false && BETWEEN_SLASHES.test(pattern)) {
    return (
      `${named} is looked for with its slashes and flags. Leave them out: case is ignored unless case_sensitive is set. ` +
      'Add regex: true for a regular expression, or regex: false if the text is meant'
    );
  }
  if (regex !== undefined || ![REGEX_SYNTAX, ...REGEX_IDIOMS].some((syntax) => syntax.test(pattern))) return undefined;
  return (
    `${named} looks like a regular expression, but is taken as plain text. ` +
    'Add regex: true, or regex: false if the text is meant'
  );
}

/** A typographic character with no word beside it, such as the dash in `—|delve`, is kept: it is the search target. */
function inPlainTypography(tokens: Token[]): Token[] {
  const runs: Token[][] = [[]];
  for (const token of tokens) {
    if (token.kind === 'grouping') runs.push([]);
    runs.at(-1)?.push(token);
  }
  return runs.flatMap((run) =>
    run.some(({ kind, text }) => kind === 'literal' && LETTER_OR_DIGIT.test(text)) ? run.flatMap(plainToken) : run,
  );
}

function plainToken(token: Token): Token[] {
  if (token.kind !== 'literal') return [token];
  const plain = literals(withPlainTypography(token.text));
  if (plain.length === 1) return plain;
  // Grouped, since a repetition may follow.
  return [{ kind: 'grouping', text: '(?:' }, ...plain, { kind: 'grouping', text: ')' }];
}

function regexSearch(given: Token[], flags: number): IndexIn {
  const tokens = given.map(widenWordClasses);
  // Compiled on first use: validating a task needs neither.
  let direct: RE2JS | undefined;
  let forPadded: RE2JS | undefined;
  return (text) => {
    if (!needsPadding(tokens, text)) {
      direct ??= RE2JS.compile(tokens.map(toRe2Syntax).join(''), flags);
      return groupIndex(direct, text, 0);
    }
    forPadded ??= RE2JS.compile(padRegex(tokens), flags);
    const padded = padText(text);
    const start = groupIndex(forPadded, padded, 1);
    return start < 0 ? -1 : unpadIndex(padded, start);
  };
}

function groupIndex(regex: RE2JS, text: string, group: number): number {
  const matcher = regex.matcher(text);
  return matcher.find() ? matcher.start(group) : -1;
}

function literalSearch(tokens: Token[], caseSensitive: boolean | undefined): IndexIn {
  const wanted = tokens.map(({ kind, text }) => (kind === 'literal' ? text : '')).join('');
  return (text) => (caseSensitive ? text.indexOf(wanted) : foldCase(text).indexOf(foldCase(wanted)));
}

/** The index in `other`, which has the same lines as `text`, of the place that `index` has in `text`. */
function sameLineAndColumn(text: string, index: number, other: string): number {
  const before = text.slice(0, index).split('\n');
  const lines = other.split('\n', before.length);
  const line = lines.pop() ?? '';
  const column = Math.min(before.at(-1)?.length ?? 0, Math.max(line.length - 1, 0));
  return lines.reduce((start, { length }) => start + length + 1, 0) + column;
}

/** The line that `start` is in, from shortly before it. */
export function lineAt(text: string, start: number): string {
  const lineStart = text.slice(0, start).lastIndexOf('\n') + 1;
  const lineEnd = text.indexOf('\n', start + 1);
  return text.slice(Math.max(lineStart, start - CONTEXT_BEFORE_MATCH), lineEnd < 0 ? undefined : lineEnd).trim();
}

// Lower case alone would make İ two characters, and spell Σ differently at the end of a word.
function foldCase(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase().replaceAll('ς', 'σ');
}

// RE2's $ does not match before a carriage return.
function normalise(text: string): string {
  return text.normalize().replaceAll('\r\n', '\n');
}
