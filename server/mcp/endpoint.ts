import { createMcpHandler, validateHostHeader, validateOriginHeader } from '@modelcontextprotocol/server';
import type { Context } from 'hono';
import { refuse } from '../../core/errors.ts';
import { invoke } from '../../operations/api.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { explainOrLog } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { admit } from '../admission.ts';
import type { TaskApi } from './answers.ts';
import { createMcpServer } from './tools.ts';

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
  return {
    criterion: call.services.criteria.schema,
    request: (route, { id, input, idempotencyKey, traceparent = call.traceparent }) =>
      invoke({ ...call, idempotencyKey, traceparent }, route, input, id).catch((error) => {
        throw explainOrLog(call.services, error);
      }),
  };
}
