// Masks known values. runtime/masking.ts finds the credentials that are known only by their shape.
export const MASK = '[secret]';

/** A shorter part would also be found in ordinary words. */
const SHORTEST_BASE64_PART = 8;
/** The pattern of a whole key file would overflow the stack of V8's compiler of regular expressions. */
const LONGEST_PIECE = 256;
const ADJACENT_MASKS = /(?:\[secret\]){2,}/g;
/** `openssl` breaks its lines after 64 characters and `base64` after 76, so a long token is printed on several. */
const WRAPPED_BASE64 = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{64,76}\r?\n[A-Za-z\d+/\r\n]*[A-Za-z\d+/]/g;
/** Test runners differ in which characters they escape for XML, and Node escapes some twice. */
const XML_ENTITY = '&(?:amp;)?(?:amp|lt|gt|quot|apos|#\\w{2,4});';
/** JSON inside JSON has three before a quote. */
const BACKSLASHES = '\\\\{1,3}';
/** The spellings that one character has beside those of every character. */
const OWN_SPELLINGS: Record<string, string> = {
  ' ': '\\+',
  '\n': `${BACKSLASHES}n`,
  '\r': `${BACKSLASHES}r`,
  '\t': `${BACKSLASHES}t`,
  ...Object.fromEntries([...`&<>"'`].map((character) => [character, XML_ENTITY])),
};

export type Mask = (text: string) => string;

/** Masks these values, also in the encodings in which programs commonly print them. Masking twice changes nothing. */
export function maskOf(secrets: readonly string[] = []): Mask {
  if (secrets.length === 0) return (text) => text;
  const masks = piecesOfSecrets(secrets).map(maskOfPiece);
  const mask: Mask = (text) => masks.reduce((rest, maskPiece) => maskPiece(rest), text).replace(ADJACENT_MASKS, MASK);
  const maskAcrossLines = (lines: string): string => {
    const joined = lines.replace(/\r?\n/g, '');
    const masked = mask(joined);
    return masked === joined ? lines : masked;
  };
  return (text) => mask(text).replace(WRAPPED_BASE64, maskAcrossLines);
}

/** The source of one regular expression that finds any of a few short values, in any of those encodings. */
export function patternOfSecrets(secrets: readonly string[]): string {
  return piecesOfSecrets(secrets).map(patternOf).join('|');
}

/** A copy of plain data with `mask` applied to each string in it. */
export function maskStrings<Value>(value: Value, mask: Mask): Value {
  if (typeof value === 'string') return mask(value) as Value;
  if (Array.isArray(value)) return value.map((item) => maskStrings(item, mask)) as Value;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskStrings(item, mask)])) as Value;
}

/** The longest first, so that a value is masked as a whole before its parts are. */
function piecesOfSecrets(secrets: readonly string[]): string[] {
  const forms = secrets.flatMap((secret) => [secret, ...base64Forms(secret)]);
  return [...new Set(forms.flatMap(piecesOf))].sort((a, b) => b.length - a.length);
}

/** Every spelling has the piece's longest word, and a plain search for that is much faster than the pattern. */
function maskOfPiece(piece: string): Mask {
  const word = piece.split(/[^A-Za-z\d]/).reduce((longest, next) => (next.length > longest.length ? next : longest));
  return (text) =>
    text.includes(word) ? text.replace(new RegExp(`\\[secret\\]|${patternOf(piece)}`, 'g'), MASK) : text;
}

function patternOf(piece: string): string {
  return piece.replace(/[^A-Za-z\d]/gu, spellingsOf);
}

/** Pieces of one length, so that the last is not short enough to be ordinary text. */
function piecesOf(form: string): string[] {
  const characters = [...form];
  const count = Math.ceil(characters.length / LONGEST_PIECE);
  const startOf = (index: number): number => Math.floor((index * characters.length) / count);
  return Array.from({ length: count }, (_, index) => characters.slice(startOf(index), startOf(index + 1)).join(''));
}

/**
 * The secret by itself, and within a longer text, as in `echo "$KEY" | base64` or Basic authentication. There it can
 * start at any of the three bytes of a group, and the characters at its ends also hold bits of its neighbours.
 */
function base64Forms(secret: string): string[] {
  const bytes = Array.from(new TextEncoder().encode(secret), (byte) => String.fromCharCode(byte)).join('');
  const within = [0, 1, 2].map((offset) =>
    btoa(' '.repeat(offset) + bytes).slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const forms = [btoa(bytes).replace(/=+$/, ''), ...within.filter(({ length }) => length >= SHORTEST_BASE64_PART)];
  return [...forms, ...forms.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))];
}

/**
 * Encoders leave letters and digits alone, and differ in which other characters they escape. So each of those may be
 * itself, or be escaped for JSON, a shell, a URL or XML.
 */
function spellingsOf(character: string): string {
  const units = character.split('').map((unit) => unit.charCodeAt(0));
  const itself = units.map((unit) => `\\u${unit.toString(16).padStart(4, '0')}`).join('');
  const spellings = [
    OWN_SPELLINGS[character],
    units.map((unit) => `${BACKSLASHES}u${hexOf(unit, 4)}`).join(''),
    Array.from(new TextEncoder().encode(character), (byte) => `%(?:25)?${hexOf(byte, 2)}`).join(''),
    BACKSLASHES + itself,
    itself,
  ];
  return `(?:${spellings.filter(Boolean).join('|')})`;
}

/** Matches the digits in either case. */
function hexOf(code: number, digits: number): string {
  const hex = code.toString(16).padStart(digits, '0');
  return hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}
