import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { html } from 'hono/html';
import type { CookieOptions } from 'hono/utils/cookie';
import { refuse } from '../../core/errors.ts';
import { callerOfSession, SESSION_SECONDS, signOut } from '../../operations/auth/tokens.ts';
import type { Services } from '../../runtime/services.ts';
import type { View, Viewer } from './layout.ts';
import { hiddenFields } from './parts.ts';

const FOREIGN_FORM = 'That form did not come from this session of the dashboard, so nothing was done.';

/** The name includes the port: cookies are shared across ports, and two stacks may run on one host. */
export function cookieName({ req }: Context): string {
  return `countersign_${new URL(req.url).port}`;
}

export function cookieOptions({ req }: Context, maxAge: number): CookieOptions {
  // A proxy may have terminated TLS. A browser names the scheme when it sends a form, but not when it follows a link.
  const secure = [req.header('origin'), req.header('x-forwarded-proto')].some((given) => given?.startsWith('https'));
  return { httpOnly: true, sameSite: 'Lax', secure, maxAge };
}

export async function viewerOf(
  services: Services,
  context: Context,
  session = getCookie(context, cookieName(context)),
): Promise<Viewer | undefined> {
  const caller = session && (await callerOfSession(services, session));
  if (!caller) return undefined;
  const { pathname, search } = new URL(context.req.url);
  return { ...caller, at: pathname + search, csrf: createHmac('sha256', session).update('csrf').digest('hex') };
}

export async function openSession(services: Services, context: Context, session: string): Promise<Viewer> {
  setCookie(context, cookieName(context), session, cookieOptions(context, SESSION_SECONDS));
  return (await viewerOf(services, context, session)) ?? refuse('unauthenticated', 'That token has just been revoked.');
}

export async function closeSession(services: Services, context: Context): Promise<void> {
  await signOut(services, deleteCookie(context, cookieName(context)) ?? '');
}

/** Refuses a form from another origin. */
export async function readForm({ req }: Context): Promise<URLSearchParams> {
  const [site, origin] = [req.header('sec-fetch-site'), req.header('origin')];
  const isOurs = site ? site === 'same-origin' : origin === undefined || origin.split('://')[1] === req.header('host');
  if (!isOurs) refuse('forbidden', FOREIGN_FORM);
  return new URLSearchParams(await req.text());
}

export function requireCsrfToken(form: URLSearchParams, { csrf }: Viewer): void {
  const [given, wanted] = [Buffer.from(form.get('csrf') ?? ''), Buffer.from(csrf)];
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) refuse('forbidden', FOREIGN_FORM);
}

/** `draft` is a form that was sent after its session had ended. */
export function signInView(back: string, problem?: string, draft?: URLSearchParams): View {
  const body = html`<form class="card sign-in" method="post" action="/sign-in">
    <h1>Sign in</h1>
    ${problem && html`<p class="notice bad" role="alert">${problem}</p>`}
    ${hiddenFields({ back, draft: draft?.toString() })}
    <label>Token <input type="password" name="token" required autofocus autocomplete="current-password"></label>
    <button class="primary">Sign in</button>
    <p class="muted">Make one with <code>countersign token create NAME --role operator</code>. Under <code>dev</code> there is
      also the <code>operator_token</code> in <code>.countersign/dev.json</code>.</p>
  </form>`;
  return { title: 'Sign in', body };
}
