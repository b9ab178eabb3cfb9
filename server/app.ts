import { STATUS_CODES } from 'node:http';
import { type Context, Hono } from 'hono';
import type { Problem } from '../core/contract/responses.ts';
import { httpOf, ROUTE_NAMES, ROUTES, type Route } from '../core/contract/routes.ts';
import { HTTP_STATUS, isTemporary, messageOf, type Refusal, refuse } from '../core/errors.ts';
import { authorize } from '../core/roles.ts';
import { excerpt } from '../core/text.ts';
import { perform } from '../operations/api.ts';
import { gatherMetrics } from '../operations/audit/metrics.ts';
import type { Call } from '../operations/commands/idempotency.ts';
import { checkHealth } from '../operations/health/health.ts';
import { explainOrLog } from '../runtime/failures.ts';
import type { Services } from '../runtime/services.ts';
import { requireCurrentSchema } from '../runtime/setup.ts';
import { admit, admitForm } from './admission.ts';
import { dashboard } from './dashboard/dashboard.ts';
import { openApiDocument } from './openapi.ts';

export function createApp(services: Services): Hono {
  const app = new Hono();
  const document = openApiDocument(services.criteria);

  // /healthz and /metrics need no token, so concurrent requests share one read.
  const readHealth = singleFlight(() => checkHealth(services));
  const readMetrics = singleFlight(() => gatherMetrics(services));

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
  for (const route of ROUTE_NAMES) {
    const { method, path } = httpOf(route);
    app.on(method, path.replace('{id}', ':id'), (context) =>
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
  const { hasBody } = httpOf(route);
  // Before the body is read, so that a wrong role is refused as that, whatever the body holds.
  authorize(call.caller, ROUTES[route].permission);
  const [stray] = hasBody ? Object.keys(req.query()) : [];
  if (stray) refuse('invalid', `unknown query parameter "${excerpt(stray, 60)}" (this route reads only its JSON body)`);
  const input = hasBody ? await readBody(context) : req.query();
  const { status, answer } = await perform(call, route, input, req.param('id'));
  return status === 204 ? context.body(null, 204) : context.json(answer, status);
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
function singleFlight<Result>(read: () => Promise<Result>): () => Promise<Result> {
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
