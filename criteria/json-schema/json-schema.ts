import { z } from 'zod';
import { nestsDeeperThan } from '../../core/contract/parse.ts';
import { isStorable, relativePath, UNSTORABLE } from '../../core/contract/values.ts';
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt, listSome } from '../../core/text.ts';
import type { FieldsOf, Problem } from '../define.ts';
import { type CheckContext, defineCriterion, NO_RESULT, passIf } from '../define.ts';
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

async function check({ schema, path }: Fields, context: CheckContext): Promise<Finding> {
  const text = path === undefined ? (context.result ?? NO_RESULT) : await readWhole(path, context);
  if (typeof text !== 'string') return text;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return {
      status: 'fail',
      observed: `not JSON: ${text.includes('\0') ? 'it has NUL bytes; write it in UTF-8' : messageOf(error)}`,
    };
  }
  if (nestsDeeperThan(MAX_NESTING, value)) {
    return { status: 'fail', observed: `it nests deeper than ${MAX_NESTING} levels, which is the limit; flatten it` };
  }
  // In a thread, since a schema's `pattern` can backtrack and `uniqueItems` is quadratic.
  const violations = await inThread('validate', [schema, value, text.length <= LISTED_UP_TO], context.signal);
  return passIf(violations.length === 0, listSome(violations, 5) || 'it fits');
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
