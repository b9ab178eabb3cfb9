// Takes a secret value apart, since a program that has parsed it prints only the password or the token.
import { parseJson } from './json.ts';

export const SECRET_NAME = /KEY|SECRET|TOKEN|PASS|PWD|CREDENTIAL|AUTH/i;
/** Masking a shorter text would also hide ordinary words and numbers. */
export const [MIN_LENGTH, MIN_LENGTH_IF_NAMED] = [8, 4];

/** Names that are secret only as a part: a variable called SESSION or SIGNAL is not. */
const SECRET_PART_NAME = /^(sig|sid)$|signature|session|cookie/i;
/** Such as `token_uri` and `auth_type`, which are about a secret and hold none. */
const PUBLIC_PART_NAME = /(ur[il]|type|name|method|mode|file|path|source|mechanism|endpoint)$/i;
/** `name=value` or `name: value`, as in connection strings, queries, cookies and headers. The value may be quoted. */
const PAIR = /([\w.-]+)\s*(?:=|: )\s*(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|\{([^}]*)\}|([^\s;&,]+))/g;
/** Only a semicolon ends a value in the connection strings of ODBC and .NET, and only a space in those of libpq. */
const WIDE_PAIRS = [/([\w.-]+)=([^;\n]+)/g, /([\w.-]+)=(\S+)/g];
const AFTER_SCHEME = /\b(?:Bearer|Basic|Token|Bot|ApiKey|SSWS|Splunk) +(\S+)/gi;
const URL_LOGIN = /:\/\/([^\s/]+)@/g;
const LOGIN = /^[^\s:/"]*:(?!\/\/)(\S+)$/;
/** Letters and digits at random, as a token has them. */
const TOKEN_LIKE = /^(?=.*\d)(?=.*[A-Za-z])[\w+=-]{16,}$/;
/** Enough for base64 of JSON that holds base64 of `user:password`, as Docker's settings do. */
const MAX_DEPTH = 5;

/** The value, and each part of it that is a secret by itself. Hosts, users and options are not. */
export function withSecretParts(value: string, depth = 0): string[] {
  if (value.length < MIN_LENGTH_IF_NAMED) return [];
  const parts = depth < MAX_DEPTH ? partsOf(value).filter((part) => part !== value) : [];
  return [...new Set([value, ...parts.flatMap((part) => withSecretParts(part, depth + 1))])];
}

function partsOf(value: string): string[] {
  const json = parseJson(value);
  if (typeof json === 'object' && json !== null) return secretFields(json, '');
  const lines = value.split(/\s*\n\s*/);
  if (lines.length > 1) return lines.filter(({ length }) => length >= MIN_LENGTH);
  return [...partsOfLine(value), percentDecoded(value), base64Decoded(value)];
}

function partsOfLine(line: string): string[] {
  const pairs = [PAIR, ...WIDE_PAIRS].flatMap((pattern) => [...line.matchAll(pattern)]);
  const named = pairs.flatMap(([, name = '', ...values]) => {
    const value = values.join('');
    return isSecretName(name) && !/^(true|false|null|none|bearer|basic|token)$/i.test(value)
      ? [value, value.replace(/\\(.)/g, '$1')]
      : [];
  });
  return [
    ...named,
    ...Array.from(line.matchAll(AFTER_SCHEME), ([, token = '']) => token),
    ...Array.from(line.matchAll(URL_LOGIN), ([, login = '']) => passwordIn(login)),
    passwordIn(line),
    // A token in a list, in a URL's path, or in place of a URL's user. Base64 has slashes, and is one token.
    ...line.split(line.includes('://') ? /[\s,;:/@?&]/ : /[\s,;:]/).filter((word) => TOKEN_LIKE.test(word)),
  ];
}

/** A field with a harmless name may still hold a URL with a password. */
function secretFields(json: unknown, name: string): string[] {
  if (typeof json === 'string') return isSecretName(name) ? [json] : partsOfLine(json);
  if (typeof json === 'number') return isSecretName(name) ? [String(json)] : [];
  if (Array.isArray(json)) return json.flatMap((item) => secretFields(item, name));
  return Object.entries(json ?? {}).flatMap(([key, field]) => secretFields(field, key));
}

function isSecretName(name: string): boolean {
  return (SECRET_NAME.test(name) || SECRET_PART_NAME.test(name)) && !PUBLIC_PART_NAME.test(name);
}

/** Of `user:password`. What looks like `host:port` has none. */
function passwordIn(login: string): string {
  return /^[\w.-]+:\d{1,5}$/.test(login) ? '' : (LOGIN.exec(login)?.[1] ?? '');
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return '';
  }
}

/** Empty unless the bytes are text. Those of a random token are not. */
function base64Decoded(text: string): string {
  if (text.length < MIN_LENGTH) return '';
  try {
    const bytes = Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));
    const decoded = new TextDecoder('utf-8', { fatal: true }).decode(bytes).trim();
    return /[^\P{Cc}\s]/u.test(decoded) ? '' : decoded;
  } catch {
    return '';
  }
}
