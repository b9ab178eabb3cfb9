import { patternOfSecrets } from './secrets.ts';

/** Postgres rejects NUL and half a surrogate pair, and Temporal would retry such a write for ever. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

/** Truncates first and cleans second, because truncating can split a surrogate pair. */
export function excerpt(text: string, maxLength: number): string {
  return storable(text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text);
}

/** The end of a text, without a word that the cut has split, unless that is very long: masking would not recognise the second half of a credential. */
export function lastWords(text: string, maxLength: number): string {
  return text.length > maxLength ? text.slice(-maxLength - 1).replace(/^\S{0,120}\s+|^./, '') : text;
}

/** Puts an agent's text on one line, without characters that could move the cursor or reorder the output. */
export function printable(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\uFFFD');
}

/** Blanks a Markdown code fence around the whole text, so that its lines keep their numbers. */
export function withoutFence(text: string): string {
  return text.replace(/^(\s*)(`{3,}|~{3,})[ \t]*\w*[ \t]*([\r\n](?:.*[\r\n])?)[ \t]*\2\s*$/s, '$1$3');
}

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** "a, b, c and 4 more" */
export function listSome(names: readonly string[], shown = 3): string {
  const first = names.slice(0, shown).map((name) => excerpt(name, 100));
  return first.join(', ') + (names.length > shown ? ` and ${names.length - shown} more` : '');
}

/** Redacts `secret`: a service that rejects an API key may quote it in the error. */
export function withoutSecret(text: string, secret: string | undefined): string {
  return secret ? text.replace(new RegExp(patternOfSecrets([secret]), 'g'), '[the key]') : text;
}

/** An http(s) URL without a user or password, which `fetch` would reject and logs would show. */
export function isPlainHttpUrl(text: string): boolean {
  return /^https?:\/\/[^/@]+(\/|$)/i.test(text) && URL.canParse(text);
}

export function listIn(text = ''): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}
