import { messageOf } from '../core/errors.ts';
import { retryAfterMs } from '../core/time.ts';
import { directFetch } from '../criteria/loopback.ts';

const SEND_TIMEOUT_MS = 10_000;

export interface Post {
  url: string;
  body: string;
  headers?: Record<string, string>;
}

interface Failure {
  cause: string;
  status?: number;
  retryAfterMs?: number;
}

/** Returns undefined on a 2xx. A redirect counts as a failure: following it would send the body to another address. */
export async function post({ url, body, headers }: Post, stopping: AbortSignal): Promise<Failure | undefined> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error('no answer in time')), SEND_TIMEOUT_MS);
  try {
    const response = await directFetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body,
      redirect: 'manual',
      signal: AbortSignal.any([stopping, timeout.signal]),
    });
    await response.body?.cancel();
    const { ok, status } = response;
    return ok
      ? undefined
      : { cause: `HTTP ${status}`, status, retryAfterMs: retryAfterMs(response.headers.get('retry-after')) };
  } catch (error) {
    return { cause: messageOf((error as Error).cause ?? error) };
  } finally {
    clearTimeout(timer);
  }
}
