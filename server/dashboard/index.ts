import { readFileSync } from 'node:fs';
import { type Context, Hono } from 'hono';
import { html } from 'hono/html';
import { HTTP_STATUS } from '../../core/errors.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { explainOrLog } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { agents } from './agents.ts';
import { decide, decisionNamed } from './decisions.ts';
import { escalationsPage } from './escalations.ts';
import { layout, type View, type Viewer } from './layout.ts';
import { closeSession, localPath, openSession, readForm, signInView, viewerOf } from './session.ts';
import { task } from './task.ts';
import { tasks } from './tasks.ts';

/** The pages have no script, so even text that slipped through unescaped could run none. */
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

type Handle = (call: Call, viewer: Viewer, context: Context) => Promise<View | Response>;

export function dashboard(services: Services): Hono {
  const app = new Hono();
  const style = readFileSync(new URL('style.css', import.meta.url), 'utf8');

  const signedIn = (handle: Handle) => async (context: Context) => {
    const { req } = context;
    let viewer: Viewer | undefined;
    try {
      viewer = await viewerOf(services, context);
      if (!viewer) {
        const { pathname, search } = new URL(req.url);
        return context.redirect(`/sign-in?back=${encodeURIComponent(localPath(pathname + search))}`, 303);
      }
      const view = await handle({ services, caller: viewer }, viewer, context);
      if (view instanceof Response) return view;
      return context.html(layout(view, viewer, decisionNamed(req.query('done'))?.done), 200, HEADERS);
    } catch (error) {
      const { code, message } = explainOrLog(services, error);
      const body = html`<h1>That did not work</h1><p class="notice bad" role="alert">${message}</p>
        <p><a href="/">Back to what needs you</a></p>`;
      return context.html(layout({ title: 'Error', body }, viewer), HTTP_STATUS[code], HEADERS);
    }
  };

  app.get('/style.css', (context) =>
    context.body(style, 200, { 'content-type': 'text/css', 'cache-control': 'max-age=300' }),
  );
  app.get(
    '/',
    signedIn((call, viewer, { req }) => escalationsPage(call, viewer, req.query('cursor'))),
  );
  app.get(
    '/agents',
    signedIn((call, viewer, { req }) => agents(call, viewer, req.query('cursor'))),
  );
  app.get(
    '/tasks',
    signedIn((call, viewer, { req }) => tasks(call, viewer, req.query())),
  );
  app.get(
    '/tasks/:id',
    signedIn((call, viewer, { req }) => task(call, viewer, req.param('id') ?? '', req.query('cursor'))),
  );

  app.post(
    '/decisions/:name',
    signedIn(async (call, viewer, context) => {
      const [name = '', form] = [context.req.param('name'), await readForm(context, viewer)];
      await decide(call, name, form);
      const back = localPath(form.back);
      return context.redirect(`${back}${back.includes('?') ? '&' : '?'}done=${name}`, 303);
    }),
  );

  app.get('/sign-in', (context) =>
    context.html(layout(signInView(localPath(context.req.query('back')))), 200, HEADERS),
  );
  app.post('/sign-in', async (context) => {
    let back = '/';
    try {
      const form = await readForm(context);
      back = localPath(form.back);
      await openSession(services, context, form.token ?? '');
      return context.redirect(back, 303);
    } catch (error) {
      const { code, message } = explainOrLog(services, error);
      return context.html(layout(signInView(back, message)), HTTP_STATUS[code], HEADERS);
    }
  });
  app.post(
    '/sign-out',
    signedIn(async (_, viewer, context) => {
      await readForm(context, viewer);
      await closeSession(services, context);
      return context.redirect('/sign-in', 303);
    }),
  );
  return app;
}
