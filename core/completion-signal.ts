import { refuse } from './errors.ts';
import { LIMITS } from './limits.ts';
import { ACTOR_NAME, ACTOR_NAME_RULE } from './names.ts';
import { excerpt, storable } from './text.ts';

export interface CompletionSignal {
  agent: string;
  result: string;
  request_id?: string | undefined;
  claim_id?: string | undefined;
}

const SHAPE = '{agent, result, request_id?, claim_id?}';

/** Checked by hand: this runs inside the workflow, where zod would be loaded once for each cached task. */
export function parseCompletionSignal(payload: unknown): CompletionSignal {
  if (typeof payload !== 'object' || payload === null || Array.isArray(payload)) {
    refuse('invalid', `The complete signal takes one JSON object, ${SHAPE}.`);
  }
  const { agent, result, request_id, claim_id, ...others } = payload as Record<string, unknown>;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) refuse('invalid', `Unknown key "${excerpt(unknown, 60)}". The signal takes ${SHAPE}.`);
  if (typeof agent !== 'string' || !ACTOR_NAME.test(agent)) refuse('invalid', `agent: needs ${ACTOR_NAME_RULE}.`);
  if (typeof result !== 'string') refuse('invalid', 'result: must be a string.');
  return {
    agent,
    result,
    request_id: optionalId('request_id', request_id),
    claim_id: optionalId('claim_id', claim_id),
  };
}

// Other SDKs send an unset field as null or as an empty string.
function optionalId(field: string, value: unknown): string | undefined {
  if (value === undefined || value === null || value === '') return undefined;
  if (typeof value !== 'string' || value.length > LIMITS.requestKeyLength) {
    refuse('invalid', `${field}: must be a string of at most ${LIMITS.requestKeyLength} characters.`);
  }
  return storable(value);
}
