import { createMcpHandler, validateHostHeader, validateOriginHeader } from '@modelcontextprotocol/server';
import type { Context } from 'hono';
import { refuse } from '../../core/errors.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { explainOrLog } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { admit } from '../admission.ts';
import { invoke } from '../routes/index.ts';
import { createMcpServer, type TaskApi, type Verb } from './tools.ts';

const PATHS: Partial<Record<Verb, string>> = { create: '/v1/tasks', next: '/v1/tasks/next' };

/** Stateless: each request brings its token, and gets the tools of that token's role. */
export function mcpEndpoint(services: Services): (context: Context) => Promise<Response> {
  const { allowedHosts } = services.settings;
  const handler = createMcpHandler(({ authInfo }) => {
    const call = authInfo?.extra?.call as Call;
    return createMcpServer(taskApiOf(call), call.caller.role);
  });

  return async (context) => {
    // The SDK's handler checks neither Host, Origin nor the token. The first two checks prevent DNS rebinding.
    const host = validateHostHeader(context.req.header('host'), allowedHosts);
    const origin = validateOriginHeader(context.req.header('origin'), allowedHosts);
    if (!host.ok || !origin.ok) {
      refuse('forbidden', `That ${host.ok ? 'Origin' : 'Host'} is not in the server's COUNTERSIGN_ALLOWED_HOSTS.`);
    }
    return admit(services, context, (call) =>
      handler.fetch(context.req.raw, {
        authInfo: { token: '', clientId: call.caller.name, scopes: [], extra: { call } },
      }),
    );
  };
}

function taskApiOf(call: Call): TaskApi {
  const explained = (error: unknown): never => {
    throw explainOrLog(call.services, error);
  };
  return {
    criterion: call.services.criteria.schema,
    get: (id) => invoke<never>(call, 'GET /v1/tasks/{id}', {}, id).catch(explained),
    verdict: (id, query) => invoke<never>(call, 'GET /v1/tasks/{id}/verdict', query, id).catch(explained),
    wait: (id, wait) => invoke<never>(call, 'GET /v1/tasks/{id}', { wait }, id).catch(explained),
    post(verb, id, body, { idempotencyKey, traceparent = call.traceparent }) {
      const route = `POST ${PATHS[verb] ?? `/v1/tasks/{id}/${verb}`}`;
      return invoke<never>({ ...call, idempotencyKey, traceparent }, route, body, id).catch(explained);
    },
    drafting: {
      inspect: (name, input) => invoke<never>(call, `POST /v1/inspect/${name}`, input).catch(explained),
      probe: (task, { idempotencyKey }) =>
        invoke<never>({ ...call, idempotencyKey }, 'POST /v1/probe', task).catch(explained),
      prompt: (request) => invoke<never>(call, 'POST /v1/drafts/prompt', request).catch(explained),
    },
  };
}
