// Masks the known shapes of credentials, with secretlint's recommended rules.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import { MASK, maskStrings, URL_PASSWORD } from '../core/secrets.ts';
import type { Settings } from './settings.ts';

/**
 * The two rules for URLs report all up to the next space, which can be the rest of a JSON result. The filter would let a
 * "secretlint-disable" comment in an agent's text turn masking off.
 */
const UNUSED_RULES = /-(basicauth|database-connection-string|filter-comments)$/;
const SCANNERS = rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id));
/** Countersign's own tokens, and the password alone in a URL of any scheme. */
const OTHER_SHAPES = new RegExp(`\\bcs_[\\w-]{40,}|${URL_PASSWORD.source}`, 'g');

/** The fields of a request that hold prose. Criteria and params have to stay exactly as they were written. */
const PROSE_FIELDS = ['title', 'description', 'result', 'reason', 'failed', 'last_result', 'metadata'];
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
  return (masked + text.slice(copiedUpTo)).replace(OTHER_SHAPES, MASK);
}

/** Call it on all data that goes to another service. */
export function withoutCredentials<Value>(value: Value): Value {
  return maskStrings(value, maskCredentials);
}

/** Masks the prose in a request, a command or a submission, if the operator has asked for that. */
export function maskAtIntake<Value>(settings: Pick<Settings, 'masksIntake'>, value: Value): Value {
  if (!settings.masksIntake || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => maskAtIntake(settings, item)) as Value;
  const entries = Object.entries(value).map(([field, given]) => {
    if (PROSE_FIELDS.includes(field)) return [field, withoutCredentials(given)];
    return [field, NESTING_FIELDS.includes(field) ? maskAtIntake(settings, given) : given];
  });
  return Object.fromEntries(entries);
}

/** Calls the rules directly. secretlint's engine is for a short run: its profiler keeps entries of every scan in memory. */
function findCredentials(content: string): Range[] {
  const ranges: Range[] = [];
  const context = {
    createTranslator: () => (_message: string, data: unknown) => data,
    report({ range: [start, end], message: { KEY = '' } }: { range: Range; message: { KEY?: string } }) {
      // The rule for AWS gives the start of the key's name, with the length of the key.
      ranges.push([start, Math.max(end, content.indexOf(KEY, start) + KEY.length)]);
    },
  } as unknown as SecretLintRuleContext;
  const source = { content, contentType: 'text', ext: '' } as SecretLintSourceCode;
  for (const rule of SCANNERS) rule.create(context, {}).file?.(source);
  return ranges;
}
