import { type Criterion, unknownPartOf } from '../core/contract/criteria.ts';
import { command } from './command/command.ts';
import type { CheckContext, CheckResult } from './define.ts';
import { fileExists } from './files/file-exists.ts';
import { filesUnchanged } from './files/files-unchanged.ts';
import { http } from './http.ts';
import { jsonSchema } from './json-schema/json-schema.ts';
import { junit } from './junit/junit.ts';
import { sqlCount } from './sql/sql-count.ts';
import { sqlUnchanged } from './sql/sql-unchanged.ts';
import { noError } from './text/no-error.ts';
import { resultContains } from './text/result-contains.ts';

type Checker = (criterion: never, context: CheckContext, before: never) => Promise<CheckResult<unknown>>;

const waits: Checker = async () => ({ status: 'skipped', observed: 'waits for an operator' });

const CHECKERS: Record<Criterion['type'], Checker> = {
  sql_count: sqlCount,
  result_contains: resultContains,
  no_error: noError,
  file_exists: fileExists,
  command,
  junit,
  http,
  json_schema: jsonSchema,
  sql_unchanged: sqlUnchanged,
  files_unchanged: filesUnchanged,
  // The judge comes later, in an activity of its own.
  llm_eval: waits,
  human_review: waits,
};

/** `before` is what this criterion's own checker measured at the baseline. */
export async function examine(
  criterion: Criterion,
  context: CheckContext,
  before: unknown,
): Promise<CheckResult<unknown>> {
  // To ignore an unknown field would be to check less than the author asked for.
  const unknown = unknownPartOf(criterion);
  if (unknown) return { status: 'error', observed: `this worker or runner does not know ${unknown}; upgrade it` };
  return CHECKERS[criterion.type](criterion as never, context, before as never);
}
