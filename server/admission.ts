// Decides whether a request is served, before any of its body is read.
import type { ServerResponse } from 'node:http';
import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { CountersignError, refuse } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { authenticate } from '../operations/auth/tokens.ts';
import type { Call } from '../operations/commands/idempotency.ts';
import { retryAfterPause } from '../runtime/failures.ts';
import type { Quota } from '../runtime/quotas.ts';
import type { Services } from '../runtime/services.ts';

/** Less than a request's headers may take. Signing in needs far less, so it is never refused for a quota. */
const SMALL_FORM_BYTES = 16 * 1024;
/** A form may be read before its sender is known, so all large forms share one quota. */
const FORM_SENDERS = '(the dashboard)';

/** Authenticates the request, and runs `handle` within the quotas of its caller. */
export async function admit(
  services: Services,
  context: Context,
  handle: (call: Call) => Promise<Response>,
): Promise<Response> {
  const { requests, bodyBytes } = services.quotas;
  const response = watchResponse(context);
  const call = { ...(await callOf(services, context)), hungUp: response.hungUp };
  const { name } = call.caller;
  return withShare(response, requests, name, 1, () =>
    withShare(response, bodyBytes, name, bodySize(context), async () => {
      await limitBody(context);
      return handle(call);
    }),
  );
}

/** For the dashboard, whose pages check the session themselves. */
export async function admitForm(services: Services, context: Context, next: () => Promise<void>): Promise<void> {
  const bytes = bodySize(context);
  if (bytes <= SMALL_FORM_BYTES) return next();
  return withShare(watchResponse(context), services.quotas.bodyBytes, FORM_SENDERS, bytes, async () => {
    await limitBody(context);
    await next();
  });
}

interface WatchedResponse {
  /** Resolves when the response has been sent, or its connection has closed. */
  closed: Promise<void>;
  hungUp: AbortSignal;
}

function watchResponse({ env }: Context): WatchedResponse {
  const outgoing: ServerResponse = env.outgoing;
  const hangUp = new AbortController();
  const closed = new Promise<void>((resolve) => {
    const onClose = (): void => {
      if (!outgoing.writableFinished) hangUp.abort(new CountersignError('unavailable', 'The caller has hung up.'));
      resolve();
    };
    if (outgoing.closed) onClose();
    else outgoing.once('close', onClose);
  });
  return { closed, hungUp: hangUp.signal };
}

/** Holds a share until both the work and the response have ended, since either can outlast the other. */
async function withShare<Result>(
  { closed }: WatchedResponse,
  quota: Quota,
  caller: string,
  amount: number,
  work: () => Promise<Result>,
): Promise<Result> {
  if (amount === 0) return work();
  const release = await quota.take(caller, { amount });
  try {
    return await work();
  } finally {
    void closed.then(release);
  }
}

/** A body of unknown length counts as the largest that is allowed. */
function bodySize(context: Context): number {
  if (context.req.header('transfer-encoding')) return LIMITS.requestBytes;
  const bytes = Number(context.req.header('content-length') ?? 0);
  return bytes > LIMITS.requestBytes ? refuseBody(context) : bytes;
}

const readWithinLimit = bodyLimit({ maxSize: LIMITS.requestBytes, onError: refuseBody });

/** Node enforces Content-Length, so only a body without it has to be counted. */
async function limitBody(context: Context): Promise<void> {
  if (context.req.header('transfer-encoding')) await readWithinLimit(context, async () => {});
}

function refuseBody(context: Context): never {
  // The rest of the body goes unread, so the connection cannot carry another request.
  context.header('connection', 'close');
  refuse('too_large', 'The request is over 2 MiB. A result or a task is at most 256 KiB.');
}

/** Authenticates the bearer token, and reads the Idempotency-Key and traceparent headers. */
async function callOf(services: Services, { req }: Context): Promise<Call> {
  const token = req.header('authorization')?.match(/^Bearer +(\S+)$/i)?.[1];
  const caller = await retryAfterPause(() => authenticate(services, token));
  const idempotencyKey = req.header('idempotency-key') || undefined;
  if (idempotencyKey && idempotencyKey.length > LIMITS.requestKeyLength) {
    refuse('too_large', `Idempotency-Key has at most ${LIMITS.requestKeyLength} characters.`);
  }
  return {
    services,
    caller,
    idempotencyKey,
    traceparent: req.header('traceparent'),
    reauthenticate: () => authenticate(services, token),
  };
}
