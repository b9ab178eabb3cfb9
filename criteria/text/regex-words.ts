import { type Token, toRe2Syntax } from './regex-tokens.ts';

// RE2's \w, \W, \b and \B know only ASCII. This file makes them know every script, and matching stays linear.

const WORD = String.raw`\pL\pM\p{Nd}\p{Pc}`;
// The categories are listed, since a class cannot contain a negated class.
const NOT_WORD = String.raw`\pC\pS\pZ\p{Nl}\p{No}\p{Pd}\p{Pe}\p{Pf}\p{Pi}\p{Po}\p{Ps}`;

export function widenWordClasses(token: Token): Token {
  if (token.kind !== 'class' || !/\\w/i.test(token.text)) return token;
  const inBrackets = token.text.startsWith('[') ? token.text : `[${token.text}]`;
  const text = inBrackets.replace(/\\./gs, (item) => ({ '\\w': WORD, '\\W': NOT_WORD })[item] ?? item);
  return { kind: 'class', text };
}

/** Characters of different kinds have a boundary between them. So do any two of a script that has no spaces. */
type Kind = 'none' | 'european' | 'other script' | 'unspaced';

const JOINS_PREVIOUS = /(?!\p{Variation_Selector})[\p{Mn}\p{Mc}\u00AD]/u;
const IS_WORD = /(?![ªº\p{Extended_Pictographic}])[\p{L}\p{Nd}\p{Pc}]/u;
const UNSPACED = /[ーｰ\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const EUROPEAN = /[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Common}]/u;

function kindOf(character: string): Kind {
  if (!IS_WORD.test(character)) return 'none';
  if (UNSPACED.test(character)) return 'unspaced';
  return EUROPEAN.test(character) ? 'european' : 'other script';
}

export const PADDED_WIDTH = 3;

/** Where every word is ASCII, RE2's own boundaries are right. */
export function needsPadding(tokens: Token[], text: string): boolean {
  return tokens.some(({ kind }) => kind === 'boundary') && /(?!\w)[\p{L}\p{M}\p{Nd}\p{Pc}\u00AD]/u.test(text);
}

/**
 * Puts each character between two ASCII ones, chosen so that RE2 sees a boundary between two of these triples exactly
 * where the text has one. A line break is padded with line breaks, for ^ and $.
 */
export function padText(text: string): string {
  let previous: Kind = 'none';
  const triples = Array.from(text, (character) => {
    const joins = JOINS_PREVIOUS.test(character);
    const kind = joins ? previous : kindOf(character);
    const isBoundary = !joins && (kind !== previous || kind === 'unspaced');
    const before = (previous !== 'none') === isBoundary ? '-' : 'w';
    previous = kind;
    return character === '\n' ? '\n\n\n' : `${before}${character}${kind === 'none' ? '-' : 'w'}`;
  });
  return triples.join('');
}

/** The same expression, for padded text. Its first group is the match. */
export function padRegex(tokens: Token[]): string {
  const padded = tokens.map((token) =>
    token.kind === 'literal' || token.kind === 'class' ? `(?:(?s:.)${toRe2Syntax(token)}(?s:.))` : token.text,
  );
  // The prefix lets a match start only where a triple does.
  return String.raw`\A(?s:...)*?(${padded.join('')})`;
}

/** Converts an index in the padded text to an index in the original text. */
export function unpadIndex(padded: string, index: number): number {
  return index - ([...padded.slice(0, index)].length / PADDED_WIDTH) * (PADDED_WIDTH - 1);
}
