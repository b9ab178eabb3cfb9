import { STATUS_CODES } from 'node:http';
import { type Context, Hono } from 'hono';
import { parse } from '../core/contract/parse.ts';
import type { Problem } from '../core/contract/responses.ts';
import { HTTP_STATUS, isTemporary, messageOf, type Refusal, refuse } from '../core/errors.ts';
import { authorize } from '../core/roles.ts';
import { excerpt } from '../core/text.ts';
import { gatherMetrics } from '../operations/audit/metrics.ts';
import type { Call } from '../operations/commands/idempotency.ts';
import { checkHealth } from '../operations/surveillance/health.ts';
import { explainOrLog } from '../runtime/failures.ts';
import { maskAtIntake } from '../runtime/masking.ts';
import type { Services } from '../runtime/services.ts';
import { requireCurrentSchema } from '../runtime/setup.ts';
import { admit, admitForm } from './admission.ts';
import { dashboard } from './dashboard/index.ts';
import { openApiDocument } from './openapi.ts';
import { ROUTES } from './routes/index.ts';
import type { Route } from './routes/route.ts';

export function createApp(services: Services): Hono {
  const app = new Hono();
  const document = openApiDocument(ROUTES, services.criteria);

  // These two need no token, so any number of callers at once cost as much as one.
  const readHealth = shared(() => checkHealth(services));
  const readMetrics = shared(() => gatherMetrics(services));

  app.get('/openapi.json', (context) => context.json(document));
  app.get('/healthz', async (context) => {
    const health = await readHealth();
    return context.json(health, health.ok ? 200 : 503);
  });
  let fitsSchema = false;
  app.use(async (_, next) => {
    if (!fitsSchema) {
      await requireCurrentSchema(services).catch((error) =>
        refuse('unavailable', explainOrLog(services, error).message),
      );
      fitsSchema = true;
    }
    await next();
  });
  app.get('/metrics', async (context) => {
    const registry = await readMetrics();
    return context.body(await registry.metrics(), 200, { 'content-type': registry.contentType });
  });
  // Loaded at its first use, since the SDK is large and many installations have no MCP client.
  let mcp: Promise<(context: Context) => Promise<Response>> | undefined;
  app.all('/mcp', async (context) => {
    mcp ??= import('./mcp/endpoint.ts').then(({ mcpEndpoint }) => mcpEndpoint(services));
    return (await mcp)(context);
  });
  for (const route of ROUTES) {
    app.on(route.method, route.path.replace('{id}', ':id'), (context) =>
      admit(services, context, (call) => serve(call, route, context)),
    );
  }
  app.use((context, next) => admitForm(services, context, next));
  app.route('/', dashboard(services));

  app.notFound((context) => {
    if (/\/(\/|$)/.test(context.req.path.slice(4)))
      return problem(context, { code: 'not_found', message: 'The id is empty, or the path ends in a slash.' });
    const message = `There is no route ${context.req.method} ${excerpt(context.req.path, 200)}. See /openapi.json.`;
    return problem(context, { code: 'not_found', message });
  });
  app.onError((error, context) => {
    const log = services.log.child({ method: context.req.method, path: context.req.path });
    return problem(context, explainOrLog({ log }, error));
  });
  return app;
}

async function serve(call: Call, route: Route, context: Context): Promise<Response> {
  const { req } = context;
  authorize(call.caller, route.permission);
  const input =
    route.input && parse(route.input, route.method === 'get' ? readQuery(context) : await readBody(context));
  const reply = await route.handle(call, maskAtIntake(call.services.settings, input), req.param('id') ?? '');
  return reply.status === 204 ? context.body(null, 204) : context.json(reply.body, reply.status);
}

/** Empty parameters, as in `?state=&agent=`, are ignored. */
function readQuery({ req }: Context): Record<string, string> {
  return Object.fromEntries(Object.entries(req.query()).filter(([, value]) => value !== ''));
}

async function readBody({ req }: Context): Promise<unknown> {
  const text = await req.text().catch(() => refuse('invalid', 'The body did not arrive whole.'));
  try {
    return text === '' ? {} : JSON.parse(text);
  } catch (error) {
    refuse('invalid', `The body is not JSON: ${messageOf(error)}`);
  }
}

/** A call that comes while `read` is running gets the result of that run. */
function shared<Result>(read: () => Promise<Result>): () => Promise<Result> {
  let running: Promise<Result> | undefined;
  return () =>
    (running ??= read().finally(() => {
      running = undefined;
    }));
}

function problem(context: Context, { code, message }: Refusal): Response {
  const status = HTTP_STATUS[code];
  const body: Problem = { type: 'about:blank', title: STATUS_CODES[status] ?? code, status, code, detail: message };
  if (code === 'unauthenticated') context.header('www-authenticate', 'Bearer');
  if (isTemporary(code)) context.header('retry-after', '1');
  return context.body(JSON.stringify(body), status, { 'content-type': 'application/problem+json' });
}
