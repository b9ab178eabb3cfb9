export const MASK = '[secret]';

/** The password in a URL. One that starts like `${NAME}`, `{name}` or `<name>` is a placeholder. */
export const URL_PASSWORD = /(?<=:\/\/[^:/@\s"]{0,200}:)(?![${<])[^/\s"\\]{1,500}(?=@)/;

export type Mask = (text: string) => string;

/** Masks these values, also in the encodings in which programs commonly print them. Masking twice changes nothing. */
export function maskOf(secrets: readonly string[] = []): Mask {
  if (secrets.length === 0) return (text) => text;
  const forms = [...new Set([MASK, ...secrets.flatMap(formsOf)])].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(forms.map(patternOf).join('|'), 'g');
  return (text) => text.replace(pattern, MASK);
}

/** A copy of plain data with `mask` applied to each string in it. */
export function maskStrings<Value>(value: Value, mask: Mask): Value {
  if (typeof value === 'string') return mask(value) as Value;
  if (Array.isArray(value)) return value.map((item) => maskStrings(item, mask)) as Value;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskStrings(item, mask)])) as Value;
}

function formsOf(secret: string): string[] {
  const base64 = btoa(String.fromCharCode(...new TextEncoder().encode(secret))).replace(/=+$/, '');
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret), base64];
}

/** Each character may also be an XML entity. Test runners differ in which they escape, and Node escapes some twice. */
function patternOf(text: string): string {
  return text
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(/[&<>"']/g, (character) => `(?:&(?:amp;)?(?:amp|lt|gt|quot|apos|#\\w{2,4});|${character})`);
}
