// A check's GET: the allow-list, redirects, and whose fault it is that no answer came.
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt, isPlainHttpUrl } from '../../core/text.ts';
import { retryAfterMs } from '../../core/time.ts';
import type { CheckContext } from '../define.ts';
import { directFetch } from '../loopback.ts';
import type { HttpCredentials } from './credentials.ts';

const MAX_REDIRECTS = 5;
const MAX_RETRY_AFTER_MS = 3_600_000;
const [PROXY_LOGIN, TOO_MANY_REQUESTS] = [407, 429];
export const SERVER_ERRORS = 500;
export const NEEDS_LOGIN = [401, 403];
/** What a site may answer to a request without credentials, whether or not the page exists. */
const HIDES_PAGE = [...NEEDS_LOGIN, 404];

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

interface Request {
  url: string;
  /** A redirect with this status is the answer, and is not followed. */
  status?: number | undefined;
  headers?: Record<string, string> | undefined;
  credentials?: HttpCredentials | undefined;
}

export interface Arrival {
  /** The status in words. */
  answer: string;
  /** Redirects have led to what may be another page. */
  isElsewhere: boolean;
}

export type Outcome = Finding & {
  /** A 5xx, or no answer. */
  isOutage?: boolean;
  /** The address or one of its redirects may not be requested, so a retry would end the same way. */
  isUnfollowed?: boolean;
};

type Context = Pick<CheckContext, 'httpHosts' | 'signal'>;
type Reader = (response: Response, arrival: Arrival) => Promise<Outcome>;

/** Follows redirects among the allowed hosts, and gives the last response to `read`. */
export async function get(request: Request, context: Context, read: Reader): Promise<Outcome> {
  try {
    return await follow(request, context, read);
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
      return {
        status: 'error',
        observed: 'Node never fetches from that port, as browsers do not; use another',
        isUnfollowed: true,
      };
    }
    return { status: 'fail', observed: `no answer: ${messageOf(cause)}`, isOutage: true };
  }
}

async function follow(request: Request, { httpHosts, signal }: Context, read: Reader): Promise<Outcome> {
  const { status: wanted = 200, credentials } = request;
  let url = new URL(request.url);
  let carried = credentials;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!isPlainHttpUrl(url.href) || !httpHosts.some((entry) => allows(entry, url))) {
      const how = redirects > 0 ? 'a redirect to ' : '';
      const observed = `${how}${url.host}, which is not in the worker's COUNTERSIGN_HTTP_ALLOW`;
      return { status: 'error', observed, isUnfollowed: true };
    }
    // Dropped for good, or another host could choose what is requested with them by redirecting back.
    if (carried?.origin !== url.origin) carried = undefined;
    const sent = new Headers({ ...HEADERS, ...request.headers });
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
      const isElsewhere = pageOf(url) !== pageOf(new URL(request.url));
      const outcome = await read(response, { answer, isElsewhere });
      await body?.cancel().catch(() => {});
      return outcome;
    }
    await body?.cancel();
    url = new URL(location, url);
  }
  return { status: 'fail', observed: `more than ${MAX_REDIRECTS} redirects`, isUnfollowed: true };
}

/** The same for the addresses of one page that sites commonly redirect between, such as /news and /en/news/index.html. */
function pageOf({ hostname, pathname }: URL): string {
  const path = pathname.toLowerCase().replace(/(\/index)?\.html?$|\/$/, '');
  return hostname.replace(/^www\./, '') + path.replace(/^\/[a-z]{2}(-[a-z]{2})?(?=\/)/, '');
}

/** A 407 or 429 is about the worker and says nothing about the page, so it is an error and not a fail. */
export function proxyOrRateLimitError({ status, headers }: Response, answer: string): Finding | undefined {
  if (status === PROXY_LOGIN) return { status: 'error', observed: `${answer}: a proxy asks the worker to log in` };
  if (status !== TOO_MANY_REQUESTS) return undefined;
  const retry_after_ms = Math.round(Math.min(retryAfterMs(headers.get('retry-after')), MAX_RETRY_AFTER_MS));
  const when = retry_after_ms > 0 ? `in ${Math.ceil(retry_after_ms / 1000)} s` : 'later';
  return { status: 'error', observed: `${answer}: the site limits requests, so check again ${when}`, retry_after_ms };
}

/** `example.com` on any port, `example.com:8443` on that one, `*.example.com` for its subdomains. */
function allows(entry: string, { hostname, port, protocol }: URL): boolean {
  const names = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return names.some((name) => (entry.startsWith('*.') ? name.endsWith(entry.slice(1)) : name === entry));
}
