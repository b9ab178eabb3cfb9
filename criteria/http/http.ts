import { z } from 'zod';
import { exactText } from '../../core/contract/values.ts';
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { isUrlTemplate } from '../../core/task/fill.ts';
import { excerpt, isPlainHttpUrl } from '../../core/text.ts';
import { retryAfterMs } from '../../core/time.ts';
import type { FieldsOf } from '../define.ts';
import { type CheckContext, defineCriterion, passIf } from '../define.ts';
import { directFetch } from '../loopback.ts';
import { BODY_FIELDS, checkBody, describeBody } from './body.ts';
import { credentialsVariable, type HttpCredentials, maskHttpCredentials } from './credentials.ts';

const MAX_REDIRECTS = 5;
const MAX_RETRY_AFTER_MS = 3_600_000;
const [UNAUTHORIZED, PROXY_LOGIN, TOO_MANY_REQUESTS] = [401, 407, 429];
/** What a site may answer to a request without credentials, whether or not the page exists. */
const HIDES_PAGE = [UNAUTHORIZED, 403, 404];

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

export const http = defineCriterion({
  type: 'http',
  fields,
  expects: ({ url, status = 200, ...body }) => `${excerpt(url, 200)} to answer ${status}${describeBody(body)}`,
  placeholders: { url: 'url' },
  traits: () => ({ uses_network: true }),
  check,
});

async function check(criterion: Fields, context: CheckContext): Promise<Finding> {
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
): Promise<Finding> {
  try {
    return await follow(criterion, context, credentials);
  } catch (error) {
    if (context.signal.aborted) return { status: 'fail', observed: 'no whole answer within the timeout' };
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    if (WORKER_ERROR_CODES.includes(cause.code ?? '')) throw cause;
    if (UNKNOWN_ISSUER.test(cause.code ?? '')) {
      const advice = "complete the site's certificate chain, or give the worker its authority in NODE_EXTRA_CA_CERTS";
      return { status: 'error', observed: `${cause.message}; ${advice}` };
    }
    if (cause.message === 'bad port') {
      return { status: 'error', observed: 'Node never fetches from that port, as browsers do not; use another' };
    }
    // A fail and not an error, since starting the service may have been the task.
    return { status: 'fail', observed: `no answer: ${messageOf(cause)}` };
  }
}

async function follow(
  criterion: Fields,
  { httpHosts, signal }: CheckContext,
  credentials: HttpCredentials | undefined,
): Promise<Finding> {
  const { status: wanted = 200, body_contains, json } = criterion;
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
    if (status === wanted && (body_contains !== undefined || json)) {
      const finding = await checkBody(response, criterion, credentials !== undefined);
      return { ...finding, observed: `${answer}, ${finding.observed}` };
    }
    await body?.cancel();
    if (status === wanted) return passIf(true, answer);
    if (status === TOO_MANY_REQUESTS || status === PROXY_LOGIN) return proxyOrRateLimitError(response, answer);
    if (status === UNAUTHORIZED && credentials) {
      return { status: 'error', observed: `${answer}: the site refuses the worker's credentials` };
    }
    const location = status >= 300 && status < 400 && headers.get('location');
    if (!location) return passIf(false, answer);
    url = new URL(location, url);
  }
  return { status: 'fail', observed: `more than ${MAX_REDIRECTS} redirects` };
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
