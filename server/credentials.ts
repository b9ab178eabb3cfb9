import type { Context } from 'hono';
import { refuse } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { authenticate } from '../operations/auth/tokens.ts';
import type { Call } from '../operations/commands/idempotency.ts';
import type { Services } from '../runtime/services.ts';

/** Authenticates the bearer token, and reads the Idempotency-Key and traceparent headers. */
export async function callOf(services: Services, { req }: Context): Promise<Call> {
  const token = req.header('authorization')?.match(/^Bearer +(\S+)$/i)?.[1];
  const caller = await authenticate(services, token);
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
