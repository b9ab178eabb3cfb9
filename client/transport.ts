import type { Problem } from '../core/contract/responses.ts';
import type { Answer, Route, RouteRequest } from '../core/contract/routes.ts';
import type { ErrorCode } from '../core/errors.ts';
import type { GENERATED_KEY } from '../core/names.ts';
import { type Fetch, mustAvoidProxy, nodeFetch, type Reply } from './fetch.ts';

const KEY_PREFIX: typeof GENERATED_KEY = 'countersign-auto-';
const RETRY_PAUSES_MS = [200, 800];
/** How long a request is repeated while the answer is 429. */
const BUSY_FOR_MS = 60_000;

export interface ClientOptions {
  url: string;
  token: string;
  fetch?: Fetch | undefined;
}

export interface CallOptions {
  /** By default each call generates a key, which lasts a day. To retry a failed call, pass the `idempotencyKey` of its error. */
  idempotencyKey?: string | undefined;
  signal?: AbortSignal | undefined;
  /** For `complete`: the W3C trace context that the verification's span joins. */
  traceparent?: string | undefined;
}

export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: ErrorCode;
  /** The HTTP status. Undefined when there was no response. */
  readonly status: number | undefined;
  readonly idempotencyKey: string | undefined;
  /** The seconds that the response asked to wait, in its Retry-After. */
  readonly retryAfter: number | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    details: { status?: number; idempotencyKey?: string; retryAfter?: number; cause?: unknown },
  ) {
    super(message, { cause: details.cause });
    this.code = code;
    this.status = details.status;
    this.idempotencyKey = details.idempotencyKey;
    this.retryAfter = details.retryAfter;
  }
}

interface SendOptions extends CallOptions {
  /** Never retry this request if it gets no response: the server cannot detect a duplicate of it. */
  once?: boolean;
  /** How long to repeat the request while the answer is 429. */
  busyForMs?: number;
}

/**
 * Retries with the same idempotency key if there is no response, and after the Retry-After of a 429. Any other response,
 * even `unavailable`, is not retried.
 */
export async function send<R extends Route>(
  client: ClientOptions,
  route: R,
  request: RouteRequest<R> & SendOptions,
): Promise<Answer<R>> {
  const { url, token } = client;
  const { id, input, signal, once, busyForMs = BUSY_FOR_MS } = request;
  const [method = '', path = ''] = route.split(' ');
  const hasBody = method === 'POST' || method === 'PATCH';
  const target = new URL(url.replace(/\/$/, '') + path.replace('{id}', encodeURIComponent(String(id))));
  const fetch = client.fetch ?? (mustAvoidProxy(target) ? nodeFetch : globalThis.fetch);
  for (const [name, value] of Object.entries((!hasBody && input) || {})) {
    if (value !== undefined) target.searchParams.set(name, String(value));
  }
  const idempotencyKey =
    method === 'POST' && !once ? (request.idempotencyKey ?? KEY_PREFIX + crypto.randomUUID()) : undefined;
  const headers: Record<string, string> = {
    authorization: `Bearer ${token.trim()}`,
    'content-type': 'application/json',
  };
  if (idempotencyKey) headers['idempotency-key'] = idempotencyKey;
  if (request.traceparent) headers.traceparent = request.traceparent;
  const body = hasBody ? JSON.stringify(input) : undefined;

  let giveUpAt: number | undefined;
  for (let failures = 0; ; ) {
    let response: Reply;
    let text: string;
    try {
      response = await fetch(target, { method, headers, body, signal });
      text = await response.text();
    } catch (error) {
      signal?.throwIfAborted();
      const pause = once ? undefined : RETRY_PAUSES_MS[failures++];
      const { message, code } = ((error as Error).cause ?? error) as Error & { code?: string };
      if (pause === undefined) {
        throw new ApiError('unavailable', `Cannot reach Countersign at ${url}: ${message || code}`, {
          idempotencyKey,
          cause: error,
        });
      }
      await sleep(pause, signal);
      continue;
    }
    if (response.status === 429) {
      giveUpAt ??= Date.now() + busyForMs;
      // The random part keeps a burst of requests from coming back together.
      const pause = ((retryAfterOf(response) || 1) + Math.random()) * 1000;
      if (Date.now() + pause <= giveUpAt) {
        await sleep(pause, signal);
        continue;
      }
    }
    return read(target, response, text, idempotencyKey) as Answer<R>;
  }
}

export function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      if (signal?.aborted) reject(signal.reason);
      else resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener('abort', end);
  });
}

/** In seconds. The header is a number of seconds or, from some proxies, a date. */
function retryAfterOf({ headers }: Reply): number | undefined {
  const header = headers.get('retry-after') ?? '';
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

function read(url: URL, reply: Reply, text: string, idempotencyKey: string | undefined): unknown {
  const { status, headers } = reply;
  if (status === 204) return null;
  const type = headers.get('content-type') ?? '';
  if (status < 300 && type.startsWith('application/json')) return JSON.parse(text);
  const details = { status, idempotencyKey, retryAfter: retryAfterOf(reply) };
  if (type.startsWith('application/problem+json')) {
    const { code, detail } = JSON.parse(text) as Problem;
    throw new ApiError(code, detail, details);
  }
  throw new ApiError('unavailable', `${url} answered ${status}, which is not a Countersign response.`, details);
}
