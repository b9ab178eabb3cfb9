import { parse } from '../../core/contract/parse.ts';
import { authorize } from '../../core/roles.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { maskAtIntake } from '../../runtime/masking.ts';
import { CHANGE_ROUTES } from './changes.ts';
import { DEFINITION_ROUTES } from './definitions.ts';
import { DRAFT_ROUTES } from './drafts.ts';
import { ESCALATION_ROUTES } from './escalations.ts';
import { REDACTION_ROUTES } from './redactions.ts';
import { ROUTINE_ROUTES } from './routines.ts';
import { SURVEILLANCE_ROUTES } from './surveillance.ts';
import { TASK_ROUTES } from './tasks.ts';
import { TOKEN_ROUTES } from './tokens.ts';

export const ROUTES = [
  ...TASK_ROUTES,
  ...REDACTION_ROUTES,
  ...CHANGE_ROUTES,
  ...DRAFT_ROUTES,
  ...ROUTINE_ROUTES,
  ...DEFINITION_ROUTES,
  ...ESCALATION_ROUTES,
  ...SURVEILLANCE_ROUTES,
  ...TOKEN_ROUTES,
];

/** Lets the dashboard and MCP call a route in-process, with the same roles and validation as the HTTP API. */
export async function invoke<Answer>(call: Call, name: string, input: unknown = {}, id = ''): Promise<Answer> {
  const route = ROUTES.find(({ method, path }) => `${method.toUpperCase()} ${path}` === name);
  if (!route) throw new Error(`there is no route ${name}`);
  authorize(call.caller, route.permission);
  const reply = await route.handle(
    call,
    route.input && maskAtIntake(call.services.settings, parse(route.input, input)),
    id,
  );
  return (reply.status === 204 ? null : reply.body) as Answer;
}
