import type { CriterionOf, Finding } from '../../core/criteria.ts';
import { messageOf } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { isPlainHttpUrl } from '../../core/urls.ts';
import { type CheckContext, passIf } from './checker.ts';
import { watchFor } from './tools/search.ts';

const MAX_BODY_BYTES = 1024 * 1024;
const MAX_REDIRECTS = 5;
/** The worker's own network is at fault, and not the service. */
const OUR_FAULTS = ['EAI_AGAIN', 'ENETUNREACH', 'ENETDOWN', 'EMFILE'];

export async function http(criterion: CriterionOf<'http'>, context: CheckContext): Promise<Finding> {
  try {
    return await follow(criterion, context);
  } catch (error) {
    if (context.signal.aborted) return { status: 'fail', observed: 'no whole answer within the timeout' };
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    if (OUR_FAULTS.includes(cause.code ?? '')) throw cause;
    // Bringing the service up may have been the task.
    return { status: 'fail', observed: `no answer: ${messageOf(cause)}` };
  }
}

async function follow(criterion: CriterionOf<'http'>, { httpHosts, signal }: CheckContext): Promise<Finding> {
  const { status: wanted = 200, body_contains } = criterion;
  let url = new URL(criterion.url);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!isPlainHttpUrl(url.href) || !httpHosts.some((entry) => allows(entry, url))) {
      const how = redirects > 0 ? 'a redirect to ' : '';
      return { status: 'error', observed: `${how}${url.host}, which is not in the worker's COUNTERSIGN_HTTP_ALLOW` };
    }
    const response = await fetch(url, { redirect: 'manual', signal });
    const { status, headers, body } = response;
    if (status === wanted && body_contains !== undefined) return searchBody(response, body_contains);
    await body?.cancel();
    const location = status >= 300 && status < 400 && status !== wanted && headers.get('location');
    if (!location) return passIf(status === wanted, `${status}`);
    url = new URL(location, url);
  }
  return { status: 'fail', observed: `more than ${MAX_REDIRECTS} redirects` };
}

/** `example.com` on any port, `example.com:8443` on that one, `*.example.com` for its subdomains. */
function allows(entry: string, { hostname, port, protocol }: URL): boolean {
  const names = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return names.some((name) => (entry.startsWith('*.') ? name.endsWith(entry.slice(1)) : name === entry));
}

async function searchBody({ status, body }: Response, text: string): Promise<Finding> {
  const hasCome = watchFor(text);
  const decoder = new TextDecoder();
  let start = '';
  let bytes = 0;
  for await (const chunk of body ?? []) {
    const piece = decoder.decode(chunk.subarray(0, MAX_BODY_BYTES - bytes), { stream: true });
    if (hasCome(piece)) return passIf(true, `${status}, with that text`);
    start ||= piece;
    bytes += chunk.length;
    if (bytes >= MAX_BODY_BYTES) return passIf(false, `${status}, without that text in the first MiB`);
  }
  return passIf(false, `${status}, without that text: "${excerpt(start, 200)}"`);
}
