// Masks the known shapes of credentials. Only the credential is replaced, so a text that was JSON stays JSON.

import { FIELD_NAMES, TASK_FIELDS } from '../core/contract/task-fields.ts';
import { MASK, maskStrings } from '../core/secrets.ts';
import type { Settings } from './settings.ts';

/** Credentials that are known by their own form, as each issuer makes them. */
const TOKENS = {
  // The exact length tells them from ids such as Stripe's `cs_live_…`.
  countersign: /\bcs_[\w-]{43}(?![\w-])/,
  anthropic: /sk-ant-[a-z]{3,5}\d\d-[\w-]{80,}/,
  github: /(?<![A-Za-z])gh[opsur]_\w{36,}|github_pat_\w{82,}/,
  linear: /lin_api_\w{32,}/,
  // The exact length tells them from variables such as `npm_config_…`.
  npm: /(?<![A-Za-z])npm_\w{36}(?!\w)/,
  onePassword: /ops_ey[\w+/=-]{100,}/,
  openAi: /sk-[\w-]{20,100}T3BlbkFJ[\w-]{20,}/,
  sendGrid: /SG\.[\w-]{22}\.[\w-]{43}/,
  shopify: /shp(?:at|ca|pa|ss)_[A-Za-z\d]{32,}/,
  // The long number tells them from slugs such as `xapp-release-2`.
  slack: /(?:xox[abopr]|xapp)-(?=[A-Za-z\d-]{0,200}\d{9})[A-Za-z\d]+(?:-[A-Za-z\d]+)+/,
  slackWebhook: /https:\/\/hooks\.slack\.com\/services\/T\w+\/B\w+\/\w+/i,
  // Up to its last line or, if an excerpt has cut that off, as far as its lines go.
  privateKey:
    /-----BEGIN[A-Z ]{0,12}PRIVATE KEY(?: BLOCK)?-----(?=[\s\\]*[\w+/\\]{16})(?:[\w+/=\s\\]+-----END[A-Z ]{0,20}-----|(?:[\s\\]*[\w+/=]{16,})+)/,
  // As an assertion's diff or a log prints it, with quotes, signs or numbers between its lines.
  quotedPrivateKey:
    /-----BEGIN[A-Z ]{0,12}PRIVATE KEY(?: BLOCK)?-----(?:[^A-Za-z]{1,40}[\w+/=]{40,})+(?:[^A-Za-z]{1,40}[\w+/=]{0,40}[^A-Za-z]{0,40}END[A-Z ]{0,20}-----)?/,
  stripe: /\b[rs]k_live_[A-Za-z\d]{20,}/,
};

/** `${NAME}`, `{name}`, `<name>` and `%s` are placeholders, and the others have been masked. */
const NO_PLACEHOLDER = String.raw`(?![$<{]|%s\b|\[secret\]|\*\*\*)`;
const SLASHES = String.raw`:\\{0,3}/\\{0,3}/`;
const VALUE = String.raw`${NO_PLACEHOLDER}([^\s"'\\&;]{1,500})`;
/** Credentials that are known by the text around them. The first group of each is the credential. */
const IN_CONTEXT = [
  // The password in a URL, also one that an excerpt has cut. Not a port before a later `@`, or an image's tag before its digest.
  String.raw`${SLASHES}[^:/\s"\\[]{0,200}:${NO_PLACEHOLDER}(?!\d{1,5}[?#,;')|>…])([^/\s"\\]{1,500}(?=@(?!sha\d+:))|[^/\s"\\@…]{1,500}(?=…))`,
  String.raw`${SLASHES}([\w-]{20,200}):x-oauth-basic@`,
  // The password in a URL's query, and in the connection strings of ODBC, .NET and libpq.
  String.raw`(?:[?&;](?:password|pwd)|\bPGPASSWORD|_authToken)=${VALUE}`,
  String.raw`\b(?:host|port|user|dbname)=[^\s,"]{1,200} password=${VALUE}`,
  String.raw`\b(?:host|port|user|dbname)=[^\s,"]{1,200} password='${NO_PLACEHOLDER}([^'"\\]{1,500})'`,
  String.raw`\bAuthorization[\\"']{0,2}[:=] ?[\\"']{0,2}(?:Bearer|Basic|Token) (?=[a-z]*[^a-z\s"'\\.,])([\w.~+/=-]{8,})`,
  // The secret key of AWS, and the id of a Google service account's key.
  String.raw`(?:secret_?access_?key|private_key_id)[\\"']{0,4}\s*(?::|=>|=)\s*[\\"']{0,4}([a-z\d/+=]{40,})`,
];

const SHAPES = [
  ...Object.values(TOKENS).map(({ source, flags }) => new RegExp(`(${source})`, `dg${flags}`)),
  ...IN_CONTEXT.map((source) => new RegExp(source, 'dgi')),
];

/** An escaped line break or a terminal's colour ends in a letter, which would hide the start of a token after it. */
const ESCAPES = /\\\\|\\[nrt]|(?:\p{Cc}|\\u001b)\[[\d;]{0,20}m|\\u[\da-f]{4}/giu;

/** The fields of a request that hold prose. Criteria and params have to stay exactly as they were written. */
const PROSE_FIELDS = [
  'title',
  ...FIELD_NAMES.filter((name) => TASK_FIELDS[name].holds === 'prose'),
  'reason',
  'failed',
  'metadata',
];
/** The fields that hold further requests. */
const NESTING_FIELDS = ['tasks', 'routines', 'rows', 'decision'];

type Range = readonly [start: number, end: number];

export function maskCredentials(text: string): string {
  let masked = '';
  let copiedUpTo = 0;
  for (const [start, end] of findCredentials(text).sort(([a], [b]) => a - b)) {
    if (start >= copiedUpTo) masked += text.slice(copiedUpTo, start) + MASK;
    copiedUpTo = Math.max(copiedUpTo, end);
  }
  return masked + text.slice(copiedUpTo);
}

export function credentialsIn(text: string): string[] {
  return findCredentials(text).map((range) => text.slice(...range));
}

/** Call it on all data that goes to another service. */
export function withoutCredentials<Value>(value: Value): Value {
  return maskStrings(value, maskCredentials);
}

/** Masks a text that is about to be stored, unless the operator has turned that off. */
export function maskToStore({ masksIntake }: Pick<Settings, 'masksIntake'>, text: string): string {
  return masksIntake ? maskCredentials(text) : text;
}

/** Masks the prose in a request or a command. A result is left to operations/checks/masked-results.ts, which knows its checks. */
export function maskAtIntake<Value>(settings: Pick<Settings, 'masksIntake'>, value: Value): Value {
  if (!settings.masksIntake || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => maskAtIntake(settings, item)) as Value;
  const entries = Object.entries(value).map(([field, given]) => {
    if (PROSE_FIELDS.includes(field)) return [field, withoutCredentials(given)];
    return [field, NESTING_FIELDS.includes(field) ? maskAtIntake(settings, given) : given];
  });
  return Object.fromEntries(entries);
}

function findCredentials(text: string): Range[] {
  const content = text.replace(ESCAPES, blank);
  return SHAPES.flatMap((shape) => Array.from(content.matchAll(shape), ({ indices }) => indices?.[1] as Range));
}

/** Keeps the length, and so the positions. An escaped character that may be part of a password stays part of it. */
function blank(sequence: string): string {
  if (sequence === '\\\\') return sequence;
  return (/^\\u[\da-f]{4}$/i.test(sequence) ? '!' : ' ').repeat(sequence.length);
}
