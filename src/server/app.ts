import { STATUS_CODES } from 'node:http';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { parse } from '../core/contract/parse.ts';
import type { Problem } from '../core/contract/responses.ts';
import { HTTP_STATUS, messageOf, type Refusal, refuse } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { authorize } from '../core/roles.ts';
import { excerpt } from '../core/text.ts';
import { explainFailure } from '../operations/failures.ts';
import { checkHealth } from '../operations/health.ts';
import type { Services } from '../operations/services.ts';
import { authenticate } from '../operations/tokens.ts';
import { ESCALATION_ROUTES } from './escalation-routes.ts';
import { openApiDocument } from './openapi.ts';
import { OVERSIGHT_ROUTES } from './oversight-routes.ts';
import type { Route } from './route.ts';
import { ROUTINE_ROUTES } from './routine-routes.ts';
import { TASK_ROUTES } from './task-routes.ts';
import { TOKEN_ROUTES } from './token-routes.ts';

const ROUTES = [...TASK_ROUTES, ...ROUTINE_ROUTES, ...ESCALATION_ROUTES, ...OVERSIGHT_ROUTES, ...TOKEN_ROUTES];

export function createApp(services: Services): Hono {
  const app = new Hono();
  const document = openApiDocument(ROUTES);

  app.use(bodyLimit({ maxSize: LIMITS.requestBytes, onError: refuseBody }));
  app.get('/openapi.json', (context) => context.json(document));
  app.get('/healthz', async (context) => {
    const health = await checkHealth(services);
    return context.json(health, health.ok ? 200 : 503);
  });
  for (const route of ROUTES) {
    app.on(route.method, route.path.replace('{id}', ':id'), (context) => serve(services, route, context));
  }

  app.notFound((context) => {
    if (/\/(\/|$)/.test(context.req.path.slice(4)))
      return problem(context, { code: 'not_found', message: 'The id is empty, or the path ends in a slash.' });
    const message = `There is no route ${context.req.method} ${excerpt(context.req.path, 200)}. See /openapi.json.`;
    return problem(context, { code: 'not_found', message });
  });
  app.onError((error, context) => {
    const explained = explainFailure(error);
    if (!explained)
      services.log.error({ err: error, method: context.req.method, path: context.req.path }, 'a request failed');
    return problem(
      context,
      explained ?? { code: 'internal', message: "Something unforeseen happened. The server's log has it." },
    );
  });
  return app;
}

async function serve(services: Services, route: Route, context: Context): Promise<Response> {
  const { req } = context;
  const caller = await authenticate(services, req.header('authorization')?.match(/^Bearer +(\S+)$/i)?.[1]);
  authorize(caller, route.permission);

  const idempotencyKey = req.header('idempotency-key') || undefined;
  if (idempotencyKey && idempotencyKey.length > LIMITS.requestKeyLength) {
    refuse('too_large', `Idempotency-Key has at most ${LIMITS.requestKeyLength} characters.`);
  }
  const input =
    route.input && parse(route.input, route.method === 'get' ? readQuery(context) : await readBody(context));
  const reply = await route.handle({ services, caller, idempotencyKey }, input, req.param('id') ?? '');
  return reply.status === 204 ? context.body(null, 204) : context.json(reply.body, reply.status);
}

/** `?state=&agent=` filters by neither. */
function readQuery({ req }: Context): Record<string, string> {
  return Object.fromEntries(Object.entries(req.query()).filter(([, value]) => value !== ''));
}

async function readBody({ req }: Context): Promise<unknown> {
  const text = await req.text();
  try {
    return text === '' ? {} : JSON.parse(text);
  } catch (error) {
    refuse('invalid', `The body is not JSON: ${messageOf(error)}`);
  }
}

function refuseBody(context: Context): Response {
  // The rest of the body goes unread, so the connection cannot carry another request.
  context.header('connection', 'close');
  return problem(context, {
    code: 'too_large',
    message: 'The request is over 2 MiB. A result or a task is at most 256 KiB.',
  });
}

function problem(context: Context, { code, message }: Refusal): Response {
  const status = HTTP_STATUS[code];
  const body: Problem = { type: 'about:blank', title: STATUS_CODES[status] ?? code, status, code, detail: message };
  if (code === 'unauthenticated') context.header('www-authenticate', 'Bearer');
  if (code === 'unavailable') context.header('retry-after', '1');
  return context.body(JSON.stringify(body), status, { 'content-type': 'application/problem+json' });
}
