// Masks the known shapes of credentials. Only the credential is replaced, so a text that was JSON stays JSON.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import { MASK, maskStrings } from '../core/secrets.ts';
import type { Settings } from './settings.ts';

/**
 * The two rules for URLs report all up to the next space, which can be the rest of a JSON result. The filter would let a
 * "secretlint-disable" comment in an agent's text turn masking off.
 */
const UNUSED_RULES = /-(basicauth|database-connection-string|filter-comments)$/;
const SCANNERS = rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id));
/** These report up to a whole line. `OWN_SHAPES` has their credentials. */
const UNUSED_REPORTS = ['PackageJSON_xOauthToken', 'Npmrc_authToken'];

/** `${NAME}`, `{name}`, `<name>` and `%s` are placeholders, and the others have been masked. */
const NO_PLACEHOLDER = String.raw`(?![$<{]|%s\b|\[secret\]|\*\*\*)`;
const SLASHES = String.raw`:\\{0,3}/\\{0,3}/`;
const VALUE = String.raw`${NO_PLACEHOLDER}([^\s"'\\&;]{1,500})`;
/** The first group of each is the credential. */
const OWN_SHAPES = [
  // Countersign's tokens. Their exact length tells them from ids such as Stripe's `cs_live_…`.
  String.raw`\b(cs_[\w-]{43})(?![\w-])`,
  // The password in a URL, also one that an excerpt has cut. Not a port before a later `@`, or an image's tag before its digest.
  String.raw`${SLASHES}[^:/\s"\\[]{0,200}:${NO_PLACEHOLDER}(?!\d{1,5}[?#,;')|>…])([^/\s"\\]{1,500}(?=@(?!sha\d+:))|[^/\s"\\@…]{1,500}(?=…))`,
  String.raw`${SLASHES}([\w-]{20,200}):x-oauth-basic@`,
  // The password in a URL's query, and in the connection strings of ODBC, .NET and libpq.
  String.raw`(?:[?&;](?:password|pwd)|\bPGPASSWORD|_authToken)=${VALUE}`,
  String.raw`\b(?:host|port|user|dbname)=[^\s,"]{1,200} password=${VALUE}`,
  String.raw`\b(?:host|port|user|dbname)=[^\s,"]{1,200} password='${NO_PLACEHOLDER}([^'"\\]{1,500})'`,
  String.raw`\bAuthorization[\\"']{0,2}[:=] ?[\\"']{0,2}(?:Bearer|Basic|Token) (?=[a-z]*[^a-z\s"'\\.,])([\w.~+/=-]{8,})`,
].map((source) => new RegExp(source, 'dgi'));

/** An escaped line break or a terminal's colour ends in a letter, which would hide the start of a token after it. */
const ESCAPES = /\\\\|\\[nrt]|(?:\p{Cc}|\\u001b)\[[\d;]{0,20}m|\\u[\da-f]{4}/giu;

/** The fields of a request that hold prose. Criteria and params have to stay exactly as they were written. */
const PROSE_FIELDS = ['title', 'description', 'reason', 'failed', 'metadata'];
/** The fields that hold further requests. */
const NESTING_FIELDS = ['tasks', 'routines', 'rows', 'decision'];

type Range = readonly [start: number, end: number];

interface Report {
  range: Range;
  message: { id: string; KEY?: string; TOKEN?: string };
}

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
  const own = OWN_SHAPES.flatMap((shape) =>
    Array.from(content.matchAll(shape), ({ indices }) => indices?.[1] as Range),
  );
  return [...own, ...scan(content)];
}

/** Keeps the length, and so the positions. An escaped character that may be part of a password stays part of it. */
function blank(sequence: string): string {
  if (sequence === '\\\\') return sequence;
  return (/^\\u[\da-f]{4}$/i.test(sequence) ? '!' : ' ').repeat(sequence.length);
}

/** Calls the rules directly. secretlint's engine is for a short run: its profiler keeps entries of every scan in memory. */
function scan(content: string): Range[] {
  const ranges: Range[] = [];
  const context = {
    createTranslator: () => (id: string, data: object) => ({ ...data, id }),
    report({ range, message: { id, KEY = '', TOKEN = '' } }: Report) {
      // Slack's rule would take any slug that starts like "xapp-". A token has a long number.
      if (UNUSED_REPORTS.includes(id) || (id === 'SLACK_TOKEN' && !/\d{9}/.test(TOKEN))) return;
      // The rule for AWS gives the start of the key's name, with the length of the key.
      const start = id === 'AWSSecretAccessKey' ? content.indexOf(KEY, range[0]) : range[0];
      ranges.push([start, start + range[1] - range[0]]);
    },
  } as unknown as SecretLintRuleContext;
  const source = { content, contentType: 'text', ext: '' } as SecretLintSourceCode;
  for (const rule of SCANNERS) rule.create(context, {}).file?.(source);
  return ranges;
}
