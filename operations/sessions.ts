import { randomBytes } from 'node:crypto';
import type { Caller } from '../core/roles.ts';
import type { Services } from '../runtime/services.ts';
import { deleteSession, findSession, insertSession } from '../store/sessions.ts';
import { authenticate } from './auth/tokens.ts';

export const SESSION_SECONDS = 12 * 3600;

/** A browser gets this in place of the token, since it sends a cookie to every port of the host. */
export async function signIn(services: Services, token: string): Promise<string> {
  await authenticate(services, token);
  const session = randomBytes(32).toString('base64url');
  await insertSession(services.db, session, token, SESSION_SECONDS);
  return session;
}

export function callerIn({ db }: Services, session: string): Promise<Caller | undefined> {
  return findSession(db, session);
}

export function signOut({ db }: Services, session: string): Promise<void> {
  return deleteSession(db, session);
}
