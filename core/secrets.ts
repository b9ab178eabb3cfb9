export const MASK = '[secret]';

/** The password in a URL. One that starts like `${NAME}`, `{name}` or `<name>` is a placeholder. */
export const URL_PASSWORD = /(?<=:\/\/[^:/@\s"]{0,200}:)(?![${<])[^/\s"\\]{1,500}(?=@)/;

/** A shorter part would also be found in ordinary words. */
const SHORTEST_BASE64_PART = 8;
/** `openssl` breaks its lines after 64 characters and `base64` after 76, so a long token is printed on several. */
const WRAPPED_BASE64 = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{64,76}\r?\n[A-Za-z\d+/\r\n]*[A-Za-z\d+/]/g;

export type Mask = (text: string) => string;

/** Masks these values, also in the encodings in which programs commonly print them. Masking twice changes nothing. */
export function maskOf(secrets: readonly string[] = []): Mask {
  if (secrets.length === 0) return (text) => text;
  const forms = [...new Set([MASK, ...secrets.flatMap(formsOf)])].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(forms.map(patternOf).join('|'), 'g');
  const maskAcrossLines = (lines: string): string => {
    const joined = lines.replace(/\r?\n/g, '');
    const masked = joined.replace(pattern, MASK);
    return masked === joined ? lines : masked;
  };
  return (text) => text.replace(pattern, MASK).replace(WRAPPED_BASE64, maskAcrossLines);
}

/** A copy of plain data with `mask` applied to each string in it. */
export function maskStrings<Value>(value: Value, mask: Mask): Value {
  if (typeof value === 'string') return mask(value) as Value;
  if (Array.isArray(value)) return value.map((item) => maskStrings(item, mask)) as Value;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskStrings(item, mask)])) as Value;
}

function formsOf(secret: string): string[] {
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret), ...base64Forms(secret)];
}

/**
 * The secret by itself, and within a longer text, as in `echo "$KEY" | base64` or Basic authentication. There it can
 * start at any of the three bytes of a group, and the characters at its ends also hold bits of its neighbours.
 */
function base64Forms(secret: string): string[] {
  const bytes = String.fromCharCode(...new TextEncoder().encode(secret));
  const within = [0, 1, 2].map((offset) =>
    btoa(' '.repeat(offset) + bytes).slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [btoa(bytes).replace(/=+$/, ''), ...within.filter(({ length }) => length >= SHORTEST_BASE64_PART)];
}

/** Each character may also be an XML entity. Test runners differ in which they escape, and Node escapes some twice. */
function patternOf(text: string): string {
  return text
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(/[&<>"']/g, (character) => `(?:&(?:amp;)?(?:amp|lt|gt|quot|apos|#\\w{2,4});|${character})`);
}
