// What a page says about the action that led to it. A notice takes the focus, so the keyboard goes on from there.
import type { Context } from 'hono';
import { deleteCookie, getSignedCookie, setSignedCookie } from 'hono/cookie';
import { html } from 'hono/html';
import { showTasksById } from '../../operations/tasks/reads.ts';
import type { Services } from '../../runtime/services.ts';
import type { Html, Viewer } from './layout.ts';
import { taskLink } from './parts.ts';
import { cookieName, cookieOptions } from './session.ts';

const KEPT_SECONDS = 60;
const TASKS_NAMED = 3;
const CAUSES_SHOWN = 10;

/** Reads as "<text>: <the tasks>." */
export interface Notice {
  text: string;
  task_ids: string[];
  /** How many more tasks it is about. */
  others?: number;
  /** A further sentence. */
  sequel?: string;
}

const noticeCookie = (context: Context): string => `${cookieName(context)}_notice`;

/** Keeps a notice for the next page. It is signed for the session, so that no link can claim that something was done. */
export function keepNotice(context: Context, { csrf }: Viewer, notice: Notice): Promise<void> {
  const value = JSON.stringify(shortened(notice));
  return setSignedCookie(context, noticeCookie(context), value, csrf, cookieOptions(context, KEPT_SECONDS));
}

export async function takeNotice(services: Services, context: Context, { csrf }: Viewer): Promise<Html | undefined> {
  const value = await getSignedCookie(context, csrf, noticeCookie(context));
  if (!value) return undefined;
  deleteCookie(context, noticeCookie(context));
  return html`<p class="notice" role="status" tabindex="-1" autofocus>${await describeNotice(services, JSON.parse(value))}</p>`;
}

export async function describeNotice(services: Services, notice: Notice): Promise<Html> {
  const { text, task_ids, others, sequel } = shortened(notice);
  const tasks = await showTasksById(services, task_ids);
  const links = task_ids.map((id, index) => html`${index === 0 ? ': ' : ', '}${taskLink(id, tasks.get(id)?.title)}`);
  return html`${text}${links}${others > 0 && ` and ${others} more`}.${sequel && ` ${sequel}`}`;
}

function shortened(notice: Notice): Notice & { others: number } {
  const task_ids = notice.task_ids.slice(0, TASKS_NAMED);
  return { ...notice, task_ids, others: (notice.others ?? 0) + notice.task_ids.length - task_ids.length };
}

/** Repeats the typed reason, since the page may not offer its form any more. */
export function refusalNotice(causes: (Html | string)[], draft?: URLSearchParams): Html {
  const reason = draft?.get('reason');
  return html`<div class="notice bad" role="alert" tabindex="-1" autofocus>
    ${causes.slice(0, CAUSES_SHOWN).map((cause) => html`<p>${cause}</p>`)}
    ${causes.length > CAUSES_SHOWN && html`<p>And ${causes.length - CAUSES_SHOWN} more.</p>`}
    ${reason && html`<p>Your reason: <q class="verbatim">${reason}</q></p>`}
  </div>`;
}
