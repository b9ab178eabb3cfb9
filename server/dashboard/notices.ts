import type { Context } from 'hono';
import { deleteCookie, getSignedCookie, setSignedCookie } from 'hono/cookie';
import { html } from 'hono/html';
import type { Html, Viewer } from './layout.ts';
import { cookieName, cookieOptions } from './session.ts';

const KEPT_SECONDS = 60;
const CAUSES_SHOWN = 10;

const noticeCookie = (context: Context): string => `${cookieName(context)}_notice`;

/** Keeps a message for the next page. It is signed for the session, so that no link can claim that something was done. */
export function keepNotice(context: Context, { csrf }: Viewer, text: string): Promise<void> {
  return setSignedCookie(context, noticeCookie(context), text, csrf, cookieOptions(context, KEPT_SECONDS));
}

export async function takeNotice(context: Context, { csrf }: Viewer): Promise<Html | undefined> {
  const text = await getSignedCookie(context, csrf, noticeCookie(context));
  if (!text) return undefined;
  deleteCookie(context, noticeCookie(context));
  return html`<p class="notice" role="status">${text}</p>`;
}

/** Repeats the typed reason, since the page may not offer its form any more. */
export function refusalNotice(causes: string[], draft?: URLSearchParams): Html {
  const reason = draft?.get('reason');
  return html`<div class="notice bad" role="alert">
    ${causes.slice(0, CAUSES_SHOWN).map((cause) => html`<p>${cause}</p>`)}
    ${causes.length > CAUSES_SHOWN && html`<p>And ${causes.length - CAUSES_SHOWN} more.</p>`}
    ${reason && html`<p>Your reason: <q class="verbatim">${reason}</q></p>`}
  </div>`;
}
