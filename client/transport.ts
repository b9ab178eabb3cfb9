import type { Problem } from '../core/contract/responses.ts';
import type { ErrorCode } from '../core/errors.ts';

const RETRY_PAUSES_MS = [200, 800];

type Reply = Pick<Response, 'status' | 'text'> & { headers: Pick<Headers, 'get'> };

/** The part of `fetch` that the client uses. */
export type Fetch = (
  url: URL,
  init: { method: string; headers: Record<string, string>; body: string | undefined; signal: AbortSignal | undefined },
) => Promise<Reply>;

export interface ClientOptions {
  url: string;
  token: string;
  fetch?: Fetch | undefined;
}

export interface CallOptions {
  /** By default each call generates a key. To retry a failed call, pass the `idempotencyKey` of its error. */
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

  constructor(
    code: ErrorCode,
    message: string,
    details: { status?: number; idempotencyKey?: string; cause?: unknown },
  ) {
    super(message, { cause: details.cause });
    this.code = code;
    this.status = details.status;
    this.idempotencyKey = details.idempotencyKey;
  }
}

export interface Request extends CallOptions {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  /** Never retry this request: the server cannot detect a duplicate of it. */
  once?: boolean;
}

/** Retries with the same idempotency key if there is no response. Any response, even `unavailable`, is not retried. */
export async function send<Answer>(client: ClientOptions, request: Request): Promise<Answer> {
  const { url, token, fetch = globalThis.fetch } = client;
  const { method, signal, once } = request;
  const target = new URL(url.replace(/\/$/, '') + request.path);
  for (const [name, value] of Object.entries(request.query ?? {})) {
    if (value !== undefined) target.searchParams.set(name, String(value));
  }
  const idempotencyKey = method === 'POST' && !once ? (request.idempotencyKey ?? crypto.randomUUID()) : undefined;
  const headers: Record<string, string> = {
    authorization: `Bearer ${token.trim()}`,
    'content-type': 'application/json',
  };
  if (idempotencyKey) headers['idempotency-key'] = idempotencyKey;
  if (request.traceparent) headers.traceparent = request.traceparent;
  const body = JSON.stringify(request.body);

  for (let attempt = 0; ; attempt++) {
    let response: Reply;
    let text: string;
    try {
      response = await fetch(target, { method, headers, body, signal });
      text = await response.text();
    } catch (error) {
      signal?.throwIfAborted();
      const pause = once ? undefined : RETRY_PAUSES_MS[attempt];
      const { message, code } = ((error as Error).cause ?? error) as Error & { code?: string };
      if (pause === undefined) {
        throw new ApiError('unavailable', `Cannot reach Countersign at ${url}: ${message || code}`, {
          idempotencyKey,
          cause: error,
        });
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
      continue;
    }
    return read(target, response, text, idempotencyKey) as Answer;
  }
}

function read(url: URL, { status, headers }: Reply, text: string, idempotencyKey: string | undefined): unknown {
  if (status === 204) return null;
  const type = headers.get('content-type') ?? '';
  if (status < 300 && type.startsWith('application/json')) return JSON.parse(text);
  if (type.startsWith('application/problem+json')) {
    const { code, detail } = JSON.parse(text) as Problem;
    throw new ApiError(code, detail, { status, idempotencyKey });
  }
  throw new ApiError('unavailable', `${url} answered ${status}, which is not a Countersign response.`, {
    status,
    idempotencyKey,
  });
}
