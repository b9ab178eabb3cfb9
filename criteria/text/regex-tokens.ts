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
