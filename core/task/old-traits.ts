// The traits of the twelve first types, for the rows and histories of 0.2.0 and earlier, which hold none.
// Frozen: saved histories replay through this file, so never add a type or change a word. schema/0015 has the same table.
import type { Criterion } from '../contract/criteria.ts';
import { count, excerpt } from '../text.ts';
import type { Traits } from './traits.ts';

interface OldFields {
  min?: number;
  max?: number;
  delta?: boolean;
  pattern?: string;
  regex?: boolean;
  path?: string;
  paths?: string[];
  min_bytes?: number;
  contains?: string;
  fresh?: boolean;
  allow_added?: boolean;
  prompt?: string;
  evidence?: { files?: string[] };
  run?: string;
  cwd?: string;
  exit_code?: number;
  output_contains?: string;
  report?: string;
  min_tests?: number;
  url?: string;
  status?: number;
  body_contains?: string;
}

const COMMAND = { needs_workspace: true, runs_command: true, default_timeout: '10m' };

const OLD_TYPES: Record<string, (fields: OldFields) => Traits> = {
  sql_count: (fields) => ({
    expected: fields.delta ? `a change of ${range(fields)} since the baseline` : range(fields),
    detail_field: 'query',
    baseline: fields.delta ? ['source', 'query'] : undefined,
  }),
  sql_unchanged: () => ({
    expected: 'the same rows as at the baseline',
    detail_field: 'query',
    baseline: ['source', 'query'],
    is_guard: true,
  }),
  result_contains: (fields) => ({ expected: `a result with ${quoted(fields)}`, reads_only_result: true }),
  no_error: (fields) => ({
    expected: `a result without ${fields.pattern === undefined ? 'an error line or stack trace' : quoted(fields)}`,
    reads_only_result: true,
  }),
  file_exists: ({ path, min_bytes = 1, contains, fresh }) => ({
    expected: `a file ${path} of at least ${count(min_bytes, 'byte')}${optional('that contains', contains)}${fresh ? ', written since the first claim' : ''}`,
    needs_workspace: true,
    baseline: fresh ? ['path'] : undefined,
  }),
  files_unchanged: ({ paths = [], allow_added }) => ({
    expected: `nothing edited${allow_added ? '' : ', added'} or removed in ${paths.join(', ')}`,
    needs_workspace: true,
    baseline: ['paths'],
    is_guard: true,
  }),
  command: ({ run = '', exit_code = 0, output_contains }) => ({
    ...COMMAND,
    expected: `"${excerpt(run, 200)}" to exit with ${exit_code}${optional('and print', output_contains)}`,
  }),
  junit: ({ run = '', cwd = '.', report, min_tests = 1 }) => ({
    ...COMMAND,
    expected: `"${excerpt(run, 200)}" to pass at least ${count(min_tests, 'test')}, with none failing, gone or newly skipped`,
    baseline: ['cwd', 'report'],
    writes: [`${cwd}/${report}`],
  }),
  http: ({ url = '', status = 200, body_contains }) => ({
    expected: `${excerpt(url, 200)} to answer ${status}${optional('and say', body_contains)}`,
    uses_network: true,
  }),
  json_schema: ({ path }) => ({
    expected: `${path === undefined ? 'a result' : `a file ${path}`} that fits the schema`,
    detail_field: 'schema',
    ...(path === undefined ? { reads_only_result: true } : { needs_workspace: true }),
  }),
  llm_eval: ({ prompt = '', evidence: { files = [] } = {} }) => ({
    expected: prompt,
    default_timeout: '2m',
    waits_for_person: true,
    judge: { files },
    needs_workspace: files.length > 0 || undefined,
  }),
  human_review: ({ prompt = "an operator's approval" }) => ({ expected: prompt, waits_for_person: true }),
};

export function oldTraits(criterion: Criterion): Traits {
  const traits = isOldType(criterion.type) ? OLD_TYPES[criterion.type]?.(criterion as OldFields) : undefined;
  return traits ?? { expected: `a passing ${criterion.type} check` };
}

export function isOldType(type: string): boolean {
  return Object.hasOwn(OLD_TYPES, type);
}

function range({ min, max }: OldFields): string {
  if (min === undefined) return `at most ${max}`;
  if (max === undefined) return `at least ${min}`;
  return min === max ? `exactly ${min}` : `between ${min} and ${max}`;
}

function quoted({ pattern, regex }: OldFields): string {
  return regex ? `/${pattern}/` : `"${pattern}"`;
}

function optional(words: string, text: string | undefined): string {
  return text === undefined ? '' : ` ${words} "${text}"`;
}
