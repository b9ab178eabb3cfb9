import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { html } from 'hono/html';
import { refuse } from '../../core/errors.ts';
import { callerOfSession, SESSION_SECONDS, signIn, signOut } from '../../operations/auth/tokens.ts';
import type { Services } from '../../runtime/services.ts';
import type { View, Viewer } from './layout.ts';

/** The name includes the port: cookies are shared across ports, and two stacks may run on one host. */
function cookieName({ req }: Context): string {
  return `countersign_${new URL(req.url).port}`;
}

export async function viewerOf(services: Services, context: Context): Promise<Viewer | undefined> {
  const session = getCookie(context, cookieName(context));
  const caller = session && (await callerOfSession(services, session));
  if (!caller) return undefined;
  const url = new URL(context.req.url);
  url.searchParams.delete('done');
  return { ...caller, at: url.pathname + url.search, csrf: createHmac('sha256', session).update('csrf').digest('hex') };
}

export async function openSession(services: Services, context: Context, token: string): Promise<void> {
  setCookie(context, cookieName(context), await signIn(services, token.trim()), {
    httpOnly: true,
    sameSite: 'Lax',
    // A proxy may have terminated TLS, so use the browser's Origin header to detect HTTPS.
    secure: context.req.header('origin')?.startsWith('https:') ?? false,
    maxAge: SESSION_SECONDS,
  });
}

export async function closeSession(services: Services, context: Context): Promise<void> {
  await signOut(services, deleteCookie(context, cookieName(context)) ?? '');
}

/** Refuses a form from another origin and, once there is a session, a form without the session's CSRF token. */
export async function readForm({ req }: Context, viewer?: Viewer): Promise<Record<string, string>> {
  const [site, origin] = [req.header('sec-fetch-site'), req.header('origin')];
  const isOurs = site ? site === 'same-origin' : origin === undefined || origin.split('://')[1] === req.header('host');
  const form = Object.fromEntries(new URLSearchParams(await req.text()));
  const [given, wanted] = [Buffer.from(form.csrf ?? ''), Buffer.from(viewer?.csrf ?? form.csrf ?? '')];
  if (!isOurs || given.length !== wanted.length || !timingSafeEqual(given, wanted)) {
    refuse('forbidden', 'That form did not come from this session of the dashboard. Load the page again.');
  }
  return form;
}

/** Returns `path` if it is a dashboard page and "/" otherwise, so that a form or link cannot redirect elsewhere. */
export function localPath(path = ''): string {
  return /^\/(agents|tasks(\/[\w.-]+)?)?(\?[\x21-\x7e]*)?$/.test(path) ? path : '/';
}

export function signInView(back: string, problem?: string): View {
  const body = html`<form class="card sign-in" method="post" action="/sign-in">
    <h1>Sign in</h1>
    ${problem && html`<p class="notice bad" role="alert">${problem}</p>`}
    <input type="hidden" name="back" value="${back}">
    <label>Token <input type="password" name="token" required autofocus autocomplete="current-password"></label>
    <button class="primary">Sign in</button>
    <p class="muted">Make one with <code>countersign token create NAME --role operator</code>. Under <code>dev</code> there is
      also the <code>operator_token</code> in <code>.countersign/dev.json</code>.</p>
  </form>`;
  return { title: 'Sign in', body };
}
