// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal codes are made of them
const TERMINAL_CODE = /\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\([0B])/g;

/** Soft hyphens, zero-width characters, marks of direction and variation selectors. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;

/** Each replacement keeps its case, since a regular expression can turn case sensitivity back on with (?-i). */
const PLAIN_FORMS: [RegExp, string][] = [
  [/[‘’‚‛ʼ´′‹›]/g, "'"],
  [/[“”„‟«»″]/g, '"'],
  [/[‐‑‒–—―−]/g, '-'],
  [/ß/g, 'ss'],
  [/ẞ/g, 'SS'],
  [/œ/g, 'oe'],
  [/Œ/g, 'OE'],
  [/İ/g, 'I'],
];

/** The ellipsis, ligatures and full-width ASCII. NFKC on everything would also turn 10² into 102. */
const COMPATIBILITY_FORM = /[…\uFB00-\uFB06\uFF01-\uFF5E]/g;

/** The text as a terminal shows it: without colour codes, and with \n for every kind of line break. */
export function withoutTerminalCodes(text: string): string {
  return text.replace(TERMINAL_CODE, '').replace(/\r\n|[\r\u0085\u2028\u2029]/g, '\n');
}

/** Removes invisible characters and normalises spaces. The text looks the same to a reader. */
export function withPlainSpaces(text: string): string {
  return text
    .replace(INVISIBLE, '')
    .replace(/\p{Zs}/gu, ' ')
    .normalize();
}

/** The text as it is typed on a plain keyboard. Accents and lines stay. */
export function withPlainTypography(text: string): string {
  const spaced = withPlainSpaces(text).replace(COMPATIBILITY_FORM, (character) => character.normalize('NFKC'));
  return PLAIN_FORMS.reduce((plain, [forms, form]) => plain.replace(forms, form), spaced);
}
