// Rewrites a regular expression so that \w, \W, \b and \B know every script. RE2's know only ASCII. Matching stays linear.

export interface Token {
  /** A `literal` is one character that stands for itself. A `class` is anything else that matches one character. */
  kind: 'literal' | 'class' | 'boundary' | 'grouping' | 'other';
  /** In RE2's syntax, except for a literal, which is the bare character. */
  text: string;
}

const ESCAPE = String.raw`\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)`;
const CLASS_ITEM = String.raw`\[:\^?[a-z]+:\]|${ESCAPE}`;
const COUNT = String.raw`(?:0|[1-9]\d*)`;

const TOKEN = new RegExp(
  [
    String.raw`\\Q(?<quoted>(?!\\E).*?)(?:\\E|$)`,
    String.raw`(?<boundary>\\[bB])`,
    String.raw`(?<other>\\[Az]|\\Q\\E|[$^*+?]|\{${COUNT}(?:,${COUNT}?)?\})`,
    String.raw`(?<grouping>\(\?P?<\w+>|\(\?[\w-]*[:)]|[(|)])`,
    String.raw`(?<class>\[\^?\]?(?:${CLASS_ITEM}|[^\]])*\]|\.|(?=\\[\dA-Za-z])${ESCAPE})`,
    String.raw`\\?(?<literal>.)`,
  ].join('|'),
  'gsu',
);

/** Splits an expression that RE2 has accepted, so that its parts can be rewritten. re2js does not export its parser. */
export function tokenise(regex: string): Token[] {
  return [...regex.matchAll(TOKEN)].flatMap(({ groups = {} }) => {
    const [kind, text = ''] = Object.entries(groups).find(([, found]) => found !== undefined) ?? [];
    return kind === 'quoted' ? literals(text) : [{ kind: kind as Token['kind'], text }];
  });
}

export function literals(text: string): Token[] {
  return [...text].map((character) => ({ kind: 'literal', text: character }));
}

/** Writes a token in RE2's syntax. */
export function toRe2Syntax({ kind, text }: Token): string {
  return kind === 'literal' ? `\\x{${text.codePointAt(0)?.toString(16)}}` : text;
}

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
