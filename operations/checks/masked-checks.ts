// A check may read a result with its credentials. What the check reports, which every token can read, has none of them.
import { MIN_LENGTH_IF_NAMED } from '../../core/secret-parts.ts';
import { MASK, maskOf, maskStrings } from '../../core/secrets.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { asks, questionAbout } from '../../core/task/questions.ts';
import type { ResultFields } from '../../core/task/result-fields.ts';
import type { Reading } from '../../core/task/round.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import type { CheckPermissions } from '../../criteria/define.ts';
import { credentialsIn, maskCredentials } from '../../runtime/masking.ts';

/** `[secret]`, also as a regular expression spells it. */
const MASK_IN_PATTERN = /\[secret\\*\]/;

/** Such a criterion asks whether the result held a credential, so it reads the masked result. */
export function looksForMask(criterion: StoredCriterion): boolean {
  return MASK_IN_PATTERN.test(JSON.stringify(criterion));
}

/**
 * Takes the status from the real result, and the quotation from the masked one. Masking the quotation afterwards would
 * miss a credential that the check has cut in two.
 */
export async function checkWithMaskedQuotes<Found extends Finding>(
  { masksIntake, result }: Pick<CheckPermissions, 'masksIntake'> & { result: string | null },
  criterion: StoredCriterion,
  check: (result: string | null) => Promise<Found>,
): Promise<Found> {
  if (!masksIntake || result === null || !criterion.traits.reads_only_result) return check(result);
  const masked = maskCredentials(result);
  const shown = await check(masked);
  if (masked === result || looksForMask(criterion)) return shown;
  const real = await check(result);
  if (real.status === shown.status) return shown;
  const observed = `what the result has in place of ${MASK}`;
  return { ...real, observed, ...(asks(real) && { question: questionAbout(criterion.traits.expected) }) };
}

/** A placeholder's value may come back in a URL, a path or a command's output, where it has lost its shape. */
export function withMaskedFields(
  { masksIntake }: Pick<CheckPermissions, 'masksIntake'>,
  fields: ResultFields | undefined,
  readings: Reading[],
): Reading[] {
  const credentials = masksIntake ? credentialsIn(Object.values(fields?.values ?? {}).join('\n')) : [];
  if (credentials.length === 0) return readings;
  const maskValues = maskOf(credentials.filter(({ length }) => length >= MIN_LENGTH_IF_NAMED));
  const mask = (text: string): string => maskValues(maskCredentials(text));
  return readings.map(({ check, evidence, ...reading }) => ({
    ...reading,
    evidence: maskStrings(evidence, maskValues),
    check: {
      ...check,
      expected: mask(check.expected),
      observed: mask(check.observed),
      ...(check.question && { question: mask(check.question) }),
    },
  }));
}
