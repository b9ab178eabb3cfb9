import { z } from 'zod';
import { compilePattern, type Pattern } from '../../criteria/text/patterns.ts';
import { messageOf } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { isPlainHttpUrl } from '../text.ts';
import { duration, exactText, filledText, isStorable, relativePath, UNSTORABLE } from './fields.ts';
import { strictObject, unknownName } from './parse.ts';

/** `(\w{1,30} ){1,30}` is short to write but long to run. */
const MAX_PATTERN_INSTRUCTIONS = 2000;

function criterionOfType<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return strictObject({
    type: z.literal(type),
    name: filledText.max(200, 'at most 200 characters').optional(),
    critical: z.boolean().optional(),
    timeout: duration('10ms', '1h').optional(),
    ...shape,
  });
}

const pattern = exactText
  .min(1, 'must not be empty')
  .max(LIMITS.patternLength, `at most ${LIMITS.patternLength} characters`);
const matching = { regex: z.boolean().optional(), case_sensitive: z.boolean().optional() };

function checkPattern(
  criterion: Omit<Pattern, 'pattern'> & { pattern?: string | undefined },
  context: z.RefinementCtx,
): void {
  const { pattern, regex } = criterion;
  if (!regex || (pattern?.length ?? 0) > LIMITS.patternLength) return;
  const report = (message: string): void => context.addIssue({ code: 'custom', path: ['pattern'], message });
  if (pattern === undefined) {
    report('is required with regex: true');
    return;
  }
  try {
    if (compilePattern({ ...criterion, pattern }).costPerCharacter > MAX_PATTERN_INSTRUCTIONS) {
      report('repeats too much to match quickly; use + or * in place of large counts');
    }
  } catch (error) {
    report(`${messageOf(error)} (the syntax is RE2's, which has no lookaround or backreferences)`);
  }
}

const source = z
  .string()
  .regex(/^[\w-]{1,64}$/, 'needs letters, digits, _ and -')
  .optional();

const sqlCount = criterionOfType('sql_count', {
  query: filledText,
  min: z.number().optional(),
  max: z.number().optional(),
  delta: z.boolean().optional(),
  source,
})
  .refine(({ min, max }) => min !== undefined || max !== undefined, 'needs min, max or both')
  .refine(
    ({ min, max }) => min === undefined || max === undefined || min <= max,
    'min is above max, so it could never pass',
  );

const resultContains = criterionOfType('result_contains', { pattern, ...matching }).superRefine(checkPattern);

const noError = criterionOfType('no_error', { pattern: pattern.optional(), ...matching }).superRefine(checkPattern);

const fileExists = criterionOfType('file_exists', {
  path: relativePath,
  min_bytes: z.int().min(0).optional(),
  contains: pattern.optional(),
  fresh: z.boolean().optional(),
});

const exhibits = <Item extends z.ZodType>(item: Item) =>
  z.array(item).max(LIMITS.exhibits, `at most ${LIMITS.exhibits}`).optional();

const llmEval = criterionOfType('llm_eval', {
  prompt: filledText,
  evidence: strictObject({
    files: exhibits(relativePath),
    queries: exhibits(z.union([filledText, strictObject({ query: filledText, source })])),
  }).optional(),
});

const humanReview = criterionOfType('human_review', { prompt: filledText.optional() });

const running = {
  run: filledText,
  cwd: relativePath.optional(),
  shell: z.literal('bash', 'can only be bash; leave it out for /bin/sh').optional(),
};

const command = criterionOfType('command', {
  ...running,
  exit_code: z
    .int()
    .min(0)
    .refine((code) => code < 256, 'needs a number from 0 to 255')
    .optional(),
  output_contains: pattern.optional(),
});

const junit = criterionOfType('junit', { ...running, report: relativePath, min_tests: z.int().min(1).optional() });

const http = criterionOfType('http', {
  url: exactText.refine(isPlainHttpUrl, 'needs an http(s) URL, without a user or a password'),
  status: z
    .int()
    .refine((status) => status >= 200 && status < 600, 'needs a status from 200 to 599')
    .optional(),
  body_contains: pattern.optional(),
});

const jsonSchema = criterionOfType('json_schema', {
  schema: z.record(z.string(), z.unknown(), 'needs a JSON Schema, written as an object').refine(isStorable, UNSTORABLE),
  path: relativePath.optional(),
});

const sqlUnchanged = criterionOfType('sql_unchanged', { query: filledText, source });

const filesUnchanged = criterionOfType('files_unchanged', {
  paths: z
    .array(relativePath, 'needs a list of paths or globs')
    .refine((globs) => globs.some((glob) => !glob.startsWith('!')), 'needs at least one path or glob to watch'),
  allow_added: z.boolean().optional(),
});

const SCHEMAS = [
  sqlCount,
  resultContains,
  noError,
  fileExists,
  llmEval,
  humanReview,
  command,
  junit,
  http,
  jsonSchema,
  sqlUnchanged,
  filesUnchanged,
] as const;

export const CRITERION_TYPES = SCHEMAS.map((schema) => schema.shape.type.value);

export const CRITERION_KEYS = [...new Set(SCHEMAS.flatMap((schema) => Object.keys(schema.shape)))];

/** The type or the field of a stored criterion that only a newer version knows. */
export function unknownPartOf(stored: { type: string }): string | undefined {
  const schema = SCHEMAS.find(({ shape }) => shape.type.value === stored.type);
  if (!schema) return `the type ${stored.type}`;
  const field = Object.keys(stored).find((key) => !Object.hasOwn(schema.shape, key));
  return field && `the field ${field} of ${stored.type}`;
}

export const criterion = z
  .discriminatedUnion('type', SCHEMAS, {
    error: (issue) => {
      if (issue.code !== 'invalid_union') return undefined;
      const { type } = issue.input as { type?: unknown };
      return typeof type === 'string'
        ? unknownName('type', type, CRITERION_TYPES)
        : `needs one of ${CRITERION_TYPES.join(', ')}`;
    },
  })
  .meta({ id: 'Criterion' });

export type Criterion = z.output<typeof criterion>;

const NO_CRITERIA = 'a task needs a list of at least one criterion, or its "done" could not be checked';

// Counted first, so that an overlong list is refused before any pattern in it is compiled.
export const criteria = z.preprocess((list: Criterion[], context) => {
  if (Array.isArray(list) && list.length > LIMITS.criteria) {
    const message = `at most ${LIMITS.criteria} criteria`;
    context.addIssue({ code: 'too_big', origin: 'array', maximum: LIMITS.criteria, message });
  }
  return list;
}, z.array(criterion, NO_CRITERIA).min(1, NO_CRITERIA).max(LIMITS.criteria));
