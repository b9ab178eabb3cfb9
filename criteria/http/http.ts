import { z } from 'zod';
import { exactText } from '../../core/contract/values.ts';
import { messageOf } from '../../core/errors.ts';
import { isUrlTemplate } from '../../core/task/fill.ts';
import { excerpt } from '../../core/text.ts';
import type { FieldsOf } from '../define.ts';
import { ask, type Before, type CheckContext, type CheckResult, defineCriterion, passIf } from '../define.ts';
import { BODY_FIELDS, checkBody, describeBody, glanceAt, readsBody } from './body.ts';
import { credentialsVariable, type HttpCredentials, maskHttpCredentials } from './credentials.ts';
import { type Arrival, get, NEEDS_LOGIN, type Outcome, proxyOrRateLimitError, SERVER_ERRORS } from './request.ts';

const PREFER_JSON = { accept: 'application/json, */*;q=0.1' };

const fields = {
  url: exactText.refine(isUrlTemplate, 'needs an http(s) URL, without a user or a password'),
  status: z
    .int()
    .refine((status) => status >= 200 && status < 600, 'needs a status from 200 to 599')
    .optional(),
  ...BODY_FIELDS,
  credentials: z
    .string()
    .regex(/^[\w-]{1,64}$/, 'needs the name of credentials that the worker holds: letters, digits, _ and -')
    .optional(),
};
type Fields = FieldsOf<typeof fields>;

/** The snapshot of a service that had an outage at the first claim. */
const WAS_DOWN = 'down';

export const http = defineCriterion({
  type: 'http',
  fields,
  expects: ({ url, status = 200, ...body }) => `${excerpt(url, 200)} to answer ${status}${describeBody(body)}`,
  placeholders: { url: 'url' },
  traits: () => ({ uses_network: true }),
  check,
});

/**
 * An outage says nothing of what a body would have shown, and an agent that is told "fail" may send its mail twice. So
 * it is a fail only if the service was down before the work too, since starting it may then be the task.
 */
async function check(criterion: Fields, context: CheckContext, before: Before<string>): Promise<CheckResult<string>> {
  const { isOutage, isUnfollowed, ...finding } = await requestWithCredentials(criterion, context);
  if (!isOutage || !readsBody(criterion) || before === WAS_DOWN) return finding;
  if (before === undefined) return { ...finding, snapshot: WAS_DOWN };
  const observed = `${finding.observed}. That does not show whether the work was done, so do not repeat it. The service has to answer first`;
  return { ...finding, status: 'error', observed };
}

async function requestWithCredentials(criterion: Fields, context: CheckContext): Promise<Outcome> {
  if (criterion.credentials === undefined) return request(criterion, context);
  const variable = credentialsVariable(criterion.credentials);
  const credentials = context.httpCredentials?.[variable];
  if (!credentials) return { status: 'error', observed: `the worker has no such credentials; set ${variable}` };
  const { origin } = new URL(criterion.url);
  if (origin !== credentials.origin) {
    return { status: 'error', observed: `${variable} is for ${credentials.origin}, and is not sent to ${origin}` };
  }
  try {
    const finding = await request(criterion, context, credentials);
    return { ...finding, observed: maskHttpCredentials(finding.observed, credentials) };
  } catch (error) {
    throw new Error(maskHttpCredentials(messageOf(error), credentials));
  }
}

function request(criterion: Fields, context: CheckContext, credentials?: HttpCredentials): Promise<Outcome> {
  const { url, status, json } = criterion;
  return get({ url, status, credentials, headers: json && PREFER_JSON }, context, (response, arrival) =>
    checkAnswer(response, criterion, arrival, context),
  );
}

async function checkAnswer(
  response: Response,
  criterion: Fields,
  { answer, isElsewhere }: Arrival,
  { keepsEvidence }: CheckContext,
): Promise<Outcome> {
  const { status } = response;
  const { status: wanted = 200 } = criterion;
  const isPrivate = criterion.credentials !== undefined;
  if (status === wanted && readsBody(criterion)) {
    const finding = await checkBody(response, criterion, isPrivate);
    if (finding.status === 'fail' && isPrivate && isElsewhere) {
      return {
        status: 'error',
        observed: `${answer}, ${finding.observed}. It may be a login page: check the worker's credentials`,
      };
    }
    return { ...finding, observed: `${answer}, ${finding.observed}` };
  }
  if (status === wanted && !(isElsewhere && response.ok)) return passIf(true, answer);
  const hindrance = proxyOrRateLimitError(response, answer);
  if (hindrance) return hindrance;
  if (isPrivate && NEEDS_LOGIN.includes(status)) {
    return { status: 'error', observed: `${answer}: the site refuses the worker's credentials` };
  }
  const evidence = keepsEvidence && !isPrivate && { evidence: { output: await glanceAt(response) } };
  if (status !== wanted) return { ...passIf(false, answer), ...evidence, isOutage: status >= SERVER_ERRORS };
  const question = `${excerpt(criterion.url, 200)} redirects to another address: is that the page that the task asks for?`;
  return {
    ...ask(question, `${answer}, which could also be a login page or a stand-in for a missing one`),
    ...evidence,
  };
}
