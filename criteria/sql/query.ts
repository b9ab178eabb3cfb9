import { z } from 'zod';
import { excerpt } from '../../core/text.ts';
import type { CheckContext, Problem } from '../define.ts';
import { DEFAULT_SOURCE, type SourceAnswer, type SourceQuery, type Sources } from './sources.ts';

export const sourceName = z
  .string()
  .regex(/^[\w-]{1,64}$/, 'needs letters, digits, _ and -')
  .optional();

/** Builds the `query` function of one check's context. */
export function queryFunction(
  sources: Sources,
  limits: Pick<SourceQuery, 'values' | 'timeoutMs' | 'cancelled'>,
): CheckContext['query'] {
  return async ({ sql, rows, extraBytes, settings, source = DEFAULT_SOURCE }) => {
    const answer = await sources.query({ source, sql, rows, extraBytes, settings, ...limits });
    if (!('problem' in answer)) return answer;
    if (answer.problem === 'unreachable') throw new Error(answer.message);
    // A missing table is a fail and not an error, since creating it may have been the task.
    const isOfWork = answer.problem === 'missing_object' || answer.problem === 'bad_result';
    return { status: isOfWork ? 'fail' : 'error', observed: answer.message };
  };
}

/** A query that could never run is an error, and one that cannot run yet a warning. `prefix` goes before field names. */
export function problemsOfPlan(
  plan: SourceAnswer | undefined,
  { prefix = '', untilItExists = 'the check fails' } = {},
): Problem[] {
  if (!plan || !('problem' in plan)) return [];
  const { problem, message } = plan;
  switch (problem) {
    case 'malformed':
      return [{ field: `${prefix}query`, error: `${excerpt(message, 500)}. It has to be one SELECT.` }];
    case 'misconfigured':
      return [{ field: `${prefix}source`, error: excerpt(message, 500) }];
    case 'hidden':
      return [{ warning: `it cannot be checked yet: ${message}` }];
    case 'missing_object':
      return [{ warning: `${message}; ${untilItExists} until it does` }];
    default:
      return [{ warning: `the query could not be tried: ${message}` }];
  }
}
