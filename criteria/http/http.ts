import { z } from 'zod';
import { exactText } from '../../core/contract/values.ts';
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { isUrlTemplate } from '../../core/task/fill.ts';
import { excerpt, isPlainHttpUrl } from '../../core/text.ts';
import { retryAfterMs } from '../../core/time.ts';
import type { FieldsOf } from '../define.ts';
import { ask, type Before, type CheckContext, type CheckResult, defineCriterion, passIf } from '../define.ts';
import { directFetch } from '../loopback.ts';
import { BODY_FIELDS, checkBody, describeBody, glanceAt, readsBody } from './body.ts';
import { credentialsVariable, type HttpCredentials, maskHttpCredentials } from './credentials.ts';

const MAX_REDIRECTS = 5;
const MAX_RETRY_AFTER_MS = 3_600_000;
const [UNAUTHORIZED, FORBIDDEN, PROXY_LOGIN, TOO_MANY_REQUESTS, SERVER_ERRORS] = [401, 403, 407, 429, 500];
/** What a site may answer to a request without credentials, whether or not the page exists. */
const HIDES_PAGE = [UNAUTHORIZED, FORBIDDEN, 404];

/** The worker's own machine or network is at fault, and not the service. */
const WORKER_ERROR_CODES = [
  'EAI_AGAIN',
  'ENETUNREACH',
  'ENETDOWN',
  'EMFILE',
  'ENFILE',
  'ENOBUFS',
  'EADDRNOTAVAIL',
  'EACCES',
  'EPERM',
];
const UNKNOWN_ISSUER = /SELF_SIGNED_CERT|UNABLE_TO_GET_ISSUER_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE/;

/** A cached response could be stale, and a kept-alive connection may belong to a service that has since restarted. */
const HEADERS = { 'cache-control': 'no-cache', connection: 'close' };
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

/** An outage is a 5xx, or no answer. */
type Outcome = Finding & { isOutage?: boolean };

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
  const { isOutage, ...finding } = await requestWithCredentials(criterion, context);
  if (!isOutage || !readsBody(criterion) || before === WAS_DOWN) return finding;
  if (before === undefined) return { ...finding, snapshot: WAS_DOWN };
  const observed = `${finding.observed}. That does not show whether the work was done, so do not repeat it. The service has to answer first`;
  return { ...finding, status: 'error', observed };
}

async function requestWithCredentials(criterion: Fields, context: CheckContext): Promise<Outcome> {
  if (criterion.credentials === undefined) return request(criterion, context, undefined);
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

async function request(
  criterion: Fields,
  context: CheckContext,
  credentials: HttpCredentials | undefined,
): Promise<Outcome> {
  try {
    return await follow(criterion, context, credentials);
  } catch (error) {
    if (context.signal.aborted)
      return { status: 'fail', observed: 'no whole answer within the timeout', isOutage: true };
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    if (WORKER_ERROR_CODES.includes(cause.code ?? '')) throw cause;
    if (UNKNOWN_ISSUER.test(cause.code ?? '')) {
      const advice = "complete the site's certificate chain, or give the worker its authority in NODE_EXTRA_CA_CERTS";
      return { status: 'error', observed: `${cause.message}; ${advice}` };
    }
    if (cause.message === 'bad port') {
      return { status: 'error', observed: 'Node never fetches from that port, as browsers do not; use another' };
    }
    return { status: 'fail', observed: `no answer: ${messageOf(cause)}`, isOutage: true };
  }
}

async function follow(
  criterion: Fields,
  context: CheckContext,
  credentials: HttpCredentials | undefined,
): Promise<Outcome> {
  const { httpHosts, signal } = context;
  const { status: wanted = 200, json } = criterion;
  let url = new URL(criterion.url);
  let carried = credentials;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!isPlainHttpUrl(url.href) || !httpHosts.some((entry) => allows(entry, url))) {
      const how = redirects > 0 ? 'a redirect to ' : '';
      return { status: 'error', observed: `${how}${url.host}, which is not in the worker's COUNTERSIGN_HTTP_ALLOW` };
    }
    // Dropped for good, or another host could choose what is requested with them by redirecting back.
    if (carried?.origin !== url.origin) carried = undefined;
    const sent = new Headers({ ...HEADERS, ...(json && PREFER_JSON) });
    for (const [name, value] of Object.entries(carried?.headers ?? {})) sent.set(name, value);
    const response = await directFetch(url, { redirect: 'manual', headers: sent, signal });
    const { status, headers, body } = response;
    // Name the final URL, since the redirects may have led to a login page. Its path or query may repeat credentials.
    const address = credentials ? `a page of ${url.origin}` : excerpt(url.href, 200);
    const answer = redirects > 0 ? `${status} from ${address}` : `${status}`;
    if (credentials && !carried && HIDES_PAGE.includes(status)) {
      await body?.cancel();
      return { status: 'error', observed: `${answer}: credentials are not sent on to another host` };
    }
    const location = status !== wanted && status >= 300 && status < 400 && headers.get('location');
    if (!location) {
      const isElsewhere = pageOf(url) !== pageOf(new URL(criterion.url));
      const outcome = await checkAnswer(response, criterion, { answer, isElsewhere }, context);
      await body?.cancel().catch(() => {});
      return outcome;
    }
    await body?.cancel();
    url = new URL(location, url);
  }
  return { status: 'fail', observed: `more than ${MAX_REDIRECTS} redirects` };
}

/** `answer` is the status in words. With `isElsewhere`, redirects have led to what may be another page. */
async function checkAnswer(
  response: Response,
  criterion: Fields,
  { answer, isElsewhere }: { answer: string; isElsewhere: boolean },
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
  if (status === TOO_MANY_REQUESTS || status === PROXY_LOGIN) return proxyOrRateLimitError(response, answer);
  if (isPrivate && (status === UNAUTHORIZED || status === FORBIDDEN)) {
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

/** The same for the addresses of one page that sites commonly redirect between, such as /news and /en/news/index.html. */
function pageOf({ hostname, pathname }: URL): string {
  const path = pathname.toLowerCase().replace(/(\/index)?\.html?$|\/$/, '');
  return hostname.replace(/^www\./, '') + path.replace(/^\/[a-z]{2}(-[a-z]{2})?(?=\/)/, '');
}

/** A 407 or 429 is about the worker and says nothing about the page, so it is an error and not a fail. */
function proxyOrRateLimitError({ status, headers }: Response, answer: string): Finding {
  if (status === PROXY_LOGIN) return { status: 'error', observed: `${answer}: a proxy asks the worker to log in` };
  const retry_after_ms = Math.round(Math.min(retryAfterMs(headers.get('retry-after')), MAX_RETRY_AFTER_MS));
  const when = retry_after_ms > 0 ? `in ${Math.ceil(retry_after_ms / 1000)} s` : 'later';
  return { status: 'error', observed: `${answer}: the site limits requests, so check again ${when}`, retry_after_ms };
}

/** `example.com` on any port, `example.com:8443` on that one, `*.example.com` for its subdomains. */
function allows(entry: string, { hostname, port, protocol }: URL): boolean {
  const names = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return names.some((name) => (entry.startsWith('*.') ? name.endsWith(entry.slice(1)) : name === entry));
}
