import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type Context, Hono } from 'hono';
import { html } from 'hono/html';
import { type ErrorCode, HTTP_STATUS, refuse } from '../../core/errors.ts';
import { signIn, signInWithCode } from '../../operations/auth/tokens.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { showOpenCount } from '../../operations/surveillance/escalations.ts';
import { explainOrLog } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { decide, type Outcome } from './decisions.ts';
import { type Html, layout, type View, type Viewer } from './layout.ts';
import { liveUpdates } from './live.ts';
import { describeNotice, keepNotice, refusalNotice, takeNotice } from './notices.ts';
import { localPath, PAGE_ROUTES, showPage } from './page-routes.ts';
import { actOnRoutine } from './pages/routines-page.ts';
import { closeSession, openSession, readForm, requireCsrfToken, signInView, viewerOf } from './session.ts';

/** Only our own files run as scripts, so even text that slipped through unescaped could run none. */
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

const beside = (name: string): URL => new URL(name, import.meta.url);

/** Each is served as its files, one after another. */
const ASSETS: Record<string, [type: string, files: (string | URL)[]]> = {
  '/style.css': ['text/css', ['style.css', 'live.css', 'review.css', 'patch.css'].map(beside)],
  '/live.js': ['text/javascript', [beside('browser/live.js')]],
  '/idiomorph.js': ['text/javascript', [createRequire(import.meta.url).resolve('idiomorph/dist/idiomorph.esm.js')]],
};

const SESSION_ENDED = 'Your session has ended, so nothing was done. Sign in, and you get your form back.';
const NOT_SENT = 'You are signed in again. Nothing has been done yet: look it over, and send it again.';

type Action = (call: Call, name: string | undefined, form: URLSearchParams) => Promise<Outcome>;

export function dashboard(services: Services): Hono {
  const app = new Hono();
  const updateOf = liveUpdates(services);
  const page = (context: Context): Promise<Response> => servePage(services, context);

  for (const [path, [type, files]] of Object.entries(ASSETS)) {
    const text = files.map((file) => readFileSync(file, 'utf8')).join('\n');
    app.get(path, (context) => context.body(text, 200, { 'content-type': type, 'cache-control': 'max-age=300' }));
  }
  app.get('/live', async (context) => {
    const viewer = (await viewerOf(services, context)) ?? refuse('unauthenticated', 'Your session has ended.');
    const { page: at = '', version } = context.req.query();
    return context.json(await updateOf({ ...viewer, at }, version), 200, HEADERS);
  });
  app.on('GET', PAGE_ROUTES, page);
  app.post('/decisions/:name?', (context) => serveAction(services, context, decide));
  app.post('/routines/:name', (context) => serveAction(services, context, actOnRoutine));
  app.get('/sign-in', (context) => serveSignIn(services, context));
  app.post('/sign-in', (context) => signInWithToken(services, context));
  app.post('/sign-out', (context) => signOut(services, context));
  // A browser gets a page that says what is wrong. Other clients, and the API's paths, get the API's answer.
  app.get('*', (context, next) =>
    context.req.header('accept')?.includes('text/html') && !context.req.path.startsWith('/v1/')
      ? page(context)
      : next(),
  );
  return app;
}

async function servePage(services: Services, context: Context): Promise<Response> {
  let viewer: Viewer | undefined;
  try {
    viewer = await viewerOf(services, context);
    if (!viewer) {
      const { pathname, search } = new URL(context.req.url);
      return context.redirect(`/sign-in?back=${encodeURIComponent(localPath(pathname + search))}`, 303);
    }
    const view = await showPage(services, viewer);
    return await respondSignedIn(services, context, view, viewer, await takeNotice(services, context, viewer));
  } catch (error) {
    return errorPage(services, context, error, viewer);
  }
}

/** Goes back to the form's page. If the action was not carried out, that page has the cause and all that was typed. */
async function serveAction(services: Services, context: Context, act: Action): Promise<Response> {
  let form: URLSearchParams | undefined;
  let viewer: Viewer | undefined;
  try {
    form = await readForm(context);
    viewer = await viewerOf(services, context);
    const back = localPath(form.get('back'));
    if (!viewer) return respond(context, layout(signInView(back, SESSION_ENDED, form)), 'unauthenticated');
    requireCsrfToken(form, viewer);
    if (form.has('revise')) return await showDraft(services, context, viewer, form, []);

    const call = { services, caller: viewer };
    const { done, refusals, confirmation, next = back } = await act(call, context.req.param('name'), form);
    if (confirmation) return await respondSignedIn(services, context, confirmation, viewer);
    if (refusals.length > 0) {
      const causes = done ? [describeNotice(services, done), ...refusals] : refusals;
      return await showDraft(services, context, viewer, form, await Promise.all(causes), 'wrong_state');
    }
    if (done) await keepNotice(context, viewer, done);
    return context.redirect(next, 303);
  } catch (error) {
    if (!form || !viewer) return errorPage(services, context, error, viewer, form);
    const { code, message } = explainOrLog(services, error);
    return showDraft(services, context, viewer, form, [message], code);
  }
}

async function showDraft(
  services: Services,
  context: Context,
  viewer: Viewer,
  draft: URLSearchParams,
  causes: (Html | string)[],
  code?: ErrorCode,
): Promise<Response> {
  const back = { ...viewer, at: localPath(draft.get('back')) };
  // The page may fail for the same cause as the action did, and the notice has the reason even then.
  const view = await showPage(services, back, draft).catch(() => ERROR_VIEW);
  const notice = causes.length > 0 ? refusalNotice(causes, draft) : undefined;
  return respondSignedIn(services, context, { ...view, code }, back, notice);
}

async function serveSignIn(services: Services, context: Context): Promise<Response> {
  const { code, back } = context.req.query();
  if (!code) return respond(context, layout(signInView(localPath(back))));
  try {
    await openSession(services, context, await signInWithCode(services, code));
    return context.redirect('/', 303);
  } catch (error) {
    if (await viewerOf(services, context).catch(() => undefined)) return context.redirect('/', 303);
    const refusal = explainOrLog(services, error);
    return respond(context, layout(signInView('/', refusal.message)), refusal.code);
  }
}

async function signInWithToken(services: Services, context: Context): Promise<Response> {
  let back = '/';
  let draft: URLSearchParams | undefined;
  try {
    const form = await readForm(context);
    back = localPath(form.get('back'));
    draft = form.get('draft') ? new URLSearchParams(form.get('draft') ?? '') : undefined;
    const viewer = await openSession(services, context, await signIn(services, form.get('token')?.trim() ?? ''));
    return draft ? await showDraft(services, context, viewer, draft, [NOT_SENT]) : context.redirect(back, 303);
  } catch (error) {
    const { code, message } = explainOrLog(services, error);
    return respond(context, layout(signInView(back, message, draft)), code);
  }
}

/** Checks the form's origin and not its CSRF token, which in an old tab is that of an earlier session. */
async function signOut(services: Services, context: Context): Promise<Response> {
  try {
    await readForm(context);
    await closeSession(services, context);
    return context.redirect('/sign-in', 303);
  } catch (error) {
    return errorPage(services, context, error);
  }
}

const ERROR_VIEW: View = {
  title: 'Error',
  body: html`<h1>That did not work</h1><p><a href="/">Back to what needs you</a></p>`,
};

function errorPage(
  services: Services,
  context: Context,
  error: unknown,
  viewer?: Viewer,
  draft?: URLSearchParams,
): Promise<Response> {
  const { code, message } = explainOrLog(services, error);
  const view = { ...ERROR_VIEW, body: html`${refusalNotice([message], draft)}${ERROR_VIEW.body}`, code };
  return viewer ? respondSignedIn(services, context, view, viewer) : respond(context, layout(view), code);
}

async function respondSignedIn(
  services: Services,
  context: Context,
  view: View,
  viewer: Viewer,
  notice?: Html,
): Promise<Response> {
  // The page may be the one that says that Postgres is down.
  const waiting = await showOpenCount(services).catch(() => 0);
  return respond(context, layout(view, { viewer, waiting, notice }), view.code);
}

async function respond(context: Context, page: Html, code?: ErrorCode): Promise<Response> {
  return context.html(page, code ? HTTP_STATUS[code] : 200, HEADERS);
}
