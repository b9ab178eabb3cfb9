import { z } from 'zod';
import { nestsDeeperThan } from '../../core/contract/parse.ts';
import { isStorable, relativePath, UNSTORABLE } from '../../core/contract/values.ts';
import { messageOf } from '../../core/errors.ts';
import { findJson, longNumbersIn, syntaxFault } from '../../core/json.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt, listSome } from '../../core/text.ts';
import type { Before, CheckResult, FieldsOf, Problem } from '../define.ts';
import { type CheckContext, defineCriterion, NO_RESULT, passIf } from '../define.ts';
import { about, type BaselinePeriod, periodOf, unlessLeftOver } from '../files/authorship.ts';
import { inThread } from '../thread.ts';
import { readStart, withFile } from '../workspace/files.ts';

/** For a longer text only the first violation is listed, since listing all could exhaust memory. */
const LISTED_UP_TO = 20_000;
/** The validator recurses, so deeper JSON would overflow its stack. */
const MAX_NESTING = 1000;
const MAX_FILE_BYTES = 16 * 1024 * 1024;

const fields = {
  schema: z.record(z.string(), z.unknown(), 'needs a JSON Schema, written as an object').refine(isStorable, UNSTORABLE),
  path: relativePath.optional(),
};
type Fields = FieldsOf<typeof fields>;

export const jsonSchema = defineCriterion({
  type: 'json_schema',
  fields,
  expects: ({ path }) => `${path === undefined ? 'a result' : `a file ${path}`} that fits the schema`,
  detailField: 'schema',
  placeholders: { path: 'path' },
  traits: ({ path }) => ({ reads_only_result: path === undefined, needs_workspace: path !== undefined }),
  validate,
  check,
  targets: ({ path, schema }) =>
    path === undefined
      ? {}
      : { files: [{ pattern: path, isGlob: false, schema }], stricter: { type: 'file_exists', path, fresh: true } },
});

async function validate({ schema }: Fields): Promise<Problem[]> {
  // Ajv is slow to load, and most installations never need it.
  const { compileSchema } = await import('./compile.ts');
  try {
    return [...new Set(compileSchema(schema).warnings)].slice(0, 5).map((warning) => ({ warning }));
  } catch (error) {
    const cause = messageOf(error).replace(' ignored in schema', ', which could not be checked,');
    return [{ field: 'schema', error: excerpt(cause, 500) }];
  }
}

async function check(
  criterion: Fields,
  context: CheckContext,
  before: Before<BaselinePeriod>,
): Promise<CheckResult<BaselinePeriod>> {
  const { path } = criterion;
  const found = await checkJson(criterion, context);
  if (path === undefined || found.status === 'error') return found;
  const finding = await withFile(await context.workspace(), path, async (_, stats) =>
    unlessLeftOver(found, path, stats, before, context),
  );
  return { ...about([path], finding), ...(context.hasCommands && { snapshot: periodOf(context) }) };
}

async function checkJson({ schema, path }: Fields, context: CheckContext): Promise<Finding> {
  const text = path === undefined ? (context.result ?? NO_RESULT) : await readWhole(path, context);
  if (typeof text !== 'string') return text;
  // The programs that read a file would not look for a code fence in it.
  const fault = path !== undefined && syntaxFault(text);
  const found = path === undefined ? findJson(text) : fault ? { fault } : { json: text.trim() };
  if ('fault' in found) return { status: 'fail', observed: `not JSON: ${found.fault}` };
  const value: unknown = JSON.parse(found.json);
  if (nestsDeeperThan(MAX_NESTING, value)) {
    return { status: 'fail', observed: `it nests deeper than ${MAX_NESTING} levels, which is the limit; flatten it` };
  }
  const rounded = findRoundedNumber(found.json, JSON.stringify(schema));
  if (rounded) {
    const observed = `${excerpt(rounded, 60)} has too many digits to be compared as this schema asks. Ask for such numbers as strings`;
    return { status: 'error', observed, lasting: true };
  }
  // In a thread, since a schema's `pattern` can backtrack and `uniqueItems` is quadratic.
  const violations = await inThread('validate', [schema, value, text.length <= LISTED_UP_TO], context.signal);
  return passIf(violations.length === 0, listSome(violations, 5) || 'it fits');
}

/** A number above 2^53 whose last digits could decide, while the validator sees it rounded. */
function findRoundedNumber(json: string, schema: string): string | undefined {
  const [hasSteps, wantsUnique] = [schema.includes('"multipleOf"'), schema.includes('"uniqueItems":true')];
  const inSchema = new Set(longNumbersIn(schema).map(Number));
  const seen = new Map<number, string>();
  return longNumbersIn(json).find((digits) => {
    const number = Number(digits);
    const hasTwin = (seen.get(number) ?? digits) !== digits;
    seen.set(number, digits);
    return Math.abs(number) > Number.MAX_SAFE_INTEGER && (hasSteps || inSchema.has(number) || (wantsUnique && hasTwin));
  });
}

async function readWhole(path: string, { workspace }: CheckContext): Promise<string | Finding> {
  return withFile(
    await workspace(),
    path,
    async (file, { size }): Promise<string | Finding> =>
      size > MAX_FILE_BYTES
        ? { status: 'error', observed: 'larger than 16 MiB, which is the limit; check such a file with a command' }
        : readStart(file, MAX_FILE_BYTES),
  );
}
