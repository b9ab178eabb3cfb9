export const MASK = '[secret]';

/** The password in a URL. One that starts like `${NAME}`, `{name}` or `<name>` is a placeholder. */
export const URL_PASSWORD = /(?<=:\/\/[^:/@\s"]{0,200}:)(?![${<])[^/\s"\\]{1,500}(?=@)/;

export type Mask = (text: string) => string;

/** Masks these values, also in the encodings in which programs commonly print them. Masking twice changes nothing. */
export function maskOf(secrets: readonly string[] = []): Mask {
  if (secrets.length === 0) return (text) => text;
  const forms = [...new Set([MASK, ...secrets.flatMap(formsOf)])].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(forms.map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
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
  const inXml = secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const base64 = btoa(String.fromCharCode(...new TextEncoder().encode(secret))).replace(/=+$/, '');
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inJson, encodeURIComponent(secret), base64, inXml, inXml.replaceAll('"', '&quot;')];
}
