import { randomBytes } from 'node:crypto';
import { serialId, type TokenSpec } from '../../core/contract/requests.ts';
import type { IssuedToken, TokenView } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import type { Caller } from '../../core/roles.ts';
import { excerpt } from '../../core/text.ts';
import type { Services } from '../../runtime/services.ts';
import {
  deleteSession,
  findCaller,
  findSession,
  insertSession,
  insertSignInCode,
  insertToken,
  listTokens,
  markRevoked,
  redeemSignInCode,
} from '../../store/tokens.ts';

export const SESSION_SECONDS = 12 * 3600;
const SIGN_IN_LINK_SECONDS = 3600;

const newSecret = (): string => randomBytes(32).toString('base64url');

export async function issueToken({ db }: Services, spec: TokenSpec): Promise<IssuedToken> {
  const token = `cs_${newSecret()}`;
  return { ...(await insertToken(db, spec, token)), token };
}

export async function authenticate({ db }: Services, token: string | undefined): Promise<Caller> {
  if (token === undefined) refuse('unauthenticated', 'Send a token, as "Authorization: Bearer <token>".');
  return (await findCaller(db, token)) ?? refuse('unauthenticated', 'That token is unknown or revoked.');
}

export async function showTokens({ db }: Services): Promise<{ items: TokenView[] }> {
  return { items: await listTokens(db) };
}

export async function revokeToken({ db }: Services, id: string): Promise<TokenView> {
  const token = serialId.safeParse(id).success && (await markRevoked(db, id));
  return (
    token ||
    refuse('not_found', `There is no token with the id ${excerpt(id, 20)}. The list of tokens shows their ids.`)
  );
}

/** Returns a session id to use in place of the token, since a browser sends cookies to every port of the host. */
export async function signIn(services: Services, token: string): Promise<string> {
  await authenticate(services, token);
  const session = newSecret();
  await insertSession(services.db, session, token, SESSION_SECONDS);
  return session;
}

/** A link that signs in once as `token`. Unlike the token, it is worthless in a terminal's log or a browser's history. */
export async function issueSignInLink({ db }: Services, token: string, dashboardUrl: string): Promise<string> {
  const code = newSecret();
  await insertSignInCode(db, code, token, SIGN_IN_LINK_SECONDS);
  return `${dashboardUrl}/sign-in?code=${code}`;
}

export async function signInWithCode({ db }: Services, code: string): Promise<string> {
  const session = newSecret();
  if (await redeemSignInCode(db, code, session, SESSION_SECONDS)) return session;
  refuse('unauthenticated', 'That link has been used, or is over an hour old. Sign in with a token.');
}

export function callerOfSession({ db }: Services, session: string): Promise<Caller | undefined> {
  return findSession(db, session);
}

export function signOut({ db }: Services, session: string): Promise<void> {
  return deleteSession(db, session);
}
