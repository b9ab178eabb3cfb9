// The one definition of each field that an author gives a task or a routine. Requests, answers, the ledger's columns,
// `apply`, `export`, redaction and Python's types all derive from it.
import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { durationMs } from '../time.ts';
import { REDO_MODES } from './enums.ts';
import {
  actorName,
  duration,
  exactNumber,
  exactText,
  filledText,
  label,
  path,
  relativePath,
  runnerName,
  taskId,
} from './values.ts';

const PRIORITY_RULE = `needs a whole number from -${LIMITS.priority} to ${LIMITS.priority}`;
const DUE_RULE =
  'needs a duration from 100ms to 10y, such as 4h, or a time with its zone, such as 2030-01-31T17:00:00+01:00';

const labels = z
  .array(label, 'needs a list, such as [billing, nightly]')
  .max(LIMITS.labels, `at most ${LIMITS.labels} labels`)
  .overwrite((given) => [...new Set(given)]);

const priority = z.int(PRIORITY_RULE).refine((given) => Math.abs(given) <= LIMITS.priority, PRIORITY_RULE);

const zonedTime = z.iso.datetime({ offset: true }).regex(/^2\d{3}-/);

function isDue(text: string): boolean {
  const length = durationMs(text);
  // ISO 8601 lets the seconds be left out, and zod does not.
  const withSeconds = text.replace(/(T\d\d:\d\d)(?=[Z+-])/, '$1:00');
  return (length >= 100 && length <= durationMs('10y')) || zonedTime.safeParse(withSeconds).success;
}

const due = z.string(DUE_RULE).refine(isDue, DUE_RULE);

export const routineDue = due.refine(
  (text) => !isDue(text) || durationMs(text) > 0,
  'needs a duration, such as 4h, in a routine: every run after a fixed time would be overdue at once',
);

const MAX_PARAMS = 50;
const MAX_PARAM_LENGTH = 2000;
const PARAM_NAME = /^[a-z]\w{0,63}$/i;

const paramValue = z.union(
  [exactText.max(MAX_PARAM_LENGTH, `at most ${MAX_PARAM_LENGTH} characters`), exactNumber, z.boolean()],
  'needs a text, a number, true or false',
);

/** The names and values for `{{params.NAME}}`. */
export const params = z
  .record(z.string(), paramValue, 'needs names with their values')
  .superRefine((given, context) => {
    const names = Object.keys(given);
    if (names.length > MAX_PARAMS) {
      context.addIssue({
        code: 'too_big',
        origin: 'array',
        maximum: MAX_PARAMS,
        message: `at most ${MAX_PARAMS} params`,
      });
      return;
    }
    if (!names.every((name) => PARAM_NAME.test(name))) {
      context.addIssue('a name needs a letter, and then letters, digits and _, at most 64');
    } else if (new Set(names.map((name) => name.toUpperCase())).size < names.length) {
      context.addIssue('two names differ only in case, so commands would get them as one variable');
    }
  });
export type Params = z.output<typeof params>;

interface Field<Schema extends z.ZodType = z.ZodType, Checked extends boolean = boolean> {
  schema: Schema;
  default: z.core.util.NoUndefined<z.output<Schema>>;
  description: string;
  /** YAML that would misread such a value is refused, and credentials in `prose` are masked. A `word` never has a #, and `other` is no text. */
  holds: 'prose' | 'command' | 'path' | 'word' | 'other';
  /** The value may have private text, so a redaction resets it to the default. */
  redacted: boolean;
  /** The value decides what the checks see, so a change starts a new revision of the criteria. */
  checked: Checked;
}

function field<Schema extends z.ZodType, Checked extends boolean>(
  definition: Field<Schema, Checked>,
): Field<Schema, Checked> {
  return definition;
}

/**
 * Every field but `title` and `criteria`, which are required. Each has a column of its name, and `agent` has `assignee`.
 * Keep their order: the stored fingerprints of requests depend on it.
 */
export const TASK_FIELDS = {
  description: field({
    schema: exactText.nullable(),
    default: null,
    description: 'What the agent is asked to do.',
    holds: 'prose',
    redacted: true,
    checked: false,
  }),
  agent: field({
    schema: actorName.nullable(),
    default: null,
    description: 'The only agent that may claim the task.',
    holds: 'word',
    redacted: false,
    checked: false,
  }),
  depends_on: field({
    schema: z.array(taskId).overwrite((ids) => [...new Set(ids)]),
    default: [],
    description: 'The tasks that have to be verified first.',
    holds: 'word',
    redacted: false,
    checked: false,
  }),
  labels: field({
    schema: labels,
    default: [],
    description: 'For filters, and for `next`.',
    holds: 'word',
    redacted: false,
    checked: false,
  }),
  priority: field({
    schema: priority,
    default: 0,
    description: '`next` takes the highest first.',
    holds: 'other',
    redacted: false,
    checked: false,
  }),
  due: field({
    schema: due.nullable(),
    default: null,
    description: 'A time, or a duration from creation. Unverified by then, the task escalates.',
    holds: 'word',
    redacted: false,
    checked: false,
  }),
  max_attempts: field({
    schema: z.int().min(1).max(LIMITS.attempts, `at most ${LIMITS.attempts} attempts`),
    default: 3,
    description: 'How often the work may be submitted.',
    holds: 'other',
    redacted: false,
    checked: false,
  }),
  lease: field({
    schema: duration('100ms', '30d'),
    default: '1h',
    description: 'How long a claim lasts without a heartbeat.',
    holds: 'word',
    redacted: false,
    checked: false,
  }),
  runner: field({
    schema: runnerName.nullable(),
    default: null,
    description: "The runner that has the task's files. Null means any worker.",
    holds: 'word',
    redacted: false,
    checked: true,
  }),
  workspace: field({
    schema: path.nullable(),
    default: null,
    description: 'The folder in which files are checked.',
    holds: 'path',
    redacted: true,
    checked: true,
  }),
  params: field({
    schema: params,
    default: {},
    description: 'The values of {{params.NAME}}.',
    holds: 'other',
    redacted: true,
    checked: true,
  }),
  redo: field({
    schema: z.enum(REDO_MODES),
    default: 'auto',
    description: "With `manual`, only an operator's retry lets an agent do the work again.",
    holds: 'word',
    redacted: false,
    checked: false,
  }),
  allow_no_work: field({
    schema: z.boolean(),
    default: false,
    description: '"Nothing to do" is a proper outcome, so checks that passed before the work are no weakness.',
    holds: 'other',
    redacted: false,
    checked: false,
  }),
  commit: field({
    schema: z.boolean(),
    default: false,
    description: 'Check a fresh checkout of HEAD, and fail work that is not committed.',
    holds: 'other',
    redacted: false,
    checked: true,
  }),
  setup: field({
    schema: filledText.nullable(),
    default: null,
    description: 'With `commit`: the command that prepares each checkout.',
    holds: 'command',
    redacted: true,
    checked: true,
  }),
  hidden_files: field({
    schema: relativePath.nullable(),
    default: null,
    description:
      "With `commit`: a folder below the worker's COUNTERSIGN_HIDDEN_ROOT, which is copied over each checkout.",
    holds: 'path',
    redacted: true,
    checked: true,
  }),
};

type Fields = typeof TASK_FIELDS;
export type FieldName = keyof Fields;
export type FieldValues = { [Name in FieldName]: z.output<Fields[Name]['schema']> };
export type CheckedField = { [Name in FieldName]: Fields[Name]['checked'] extends true ? Name : never }[FieldName];

export const FIELD_NAMES = Object.keys(TASK_FIELDS) as FieldName[];

/** `Object.fromEntries` loses the type of each key, so the caller states the result. */
function mapFields<Result extends Record<FieldName, unknown>>(map: (field: Field, name: FieldName) => unknown): Result {
  return Object.fromEntries(FIELD_NAMES.map((name) => [name, map(TASK_FIELDS[name], name)])) as Result;
}

/** Every field, and nothing else. A request may leave fields out, and so may JSON that was stored before a field existed. */
export function withDefaults(given: Partial<FieldValues>): FieldValues {
  return mapFields((field, name) => (given[name] === undefined ? field.default : given[name]));
}

type Schemas = { [Name in FieldName]: Fields[Name]['schema'] };
type OptionalSchemas = { [Name in FieldName]: z.ZodOptional<Schemas[Name]> };

/** For answers, which have every field. */
export const SHOWN_FIELDS = mapFields<Schemas>(({ schema, description }) =>
  withoutLimits(schema).describe(description),
);

/** An answer promises a value's type and none of its limits, which a later version may widen. */
function withoutLimits(schema: z.core.$ZodType): z.ZodType {
  if (schema instanceof z.ZodNullable) return withoutLimits(schema.unwrap()).nullable();
  if (schema instanceof z.ZodArray) return z.array(withoutLimits(schema.element));
  if (schema instanceof z.ZodPipe) return withoutLimits(schema.out);
  if (schema instanceof z.ZodNumber) return schema.isInt ? z.int() : z.number();
  return schema instanceof z.ZodString ? z.string() : (schema as z.ZodType);
}

/** For requests that change only the fields that they give. */
export const CHANGED_FIELDS = mapFields<OptionalSchemas>(({ schema, description }) =>
  schema.optional().describe(description),
);

/**
 * For requests that create. Parsing leaves the defaults to `withDefaults`, so that a new field does not change the
 * fingerprint of a request that is repeated after an upgrade. Three fields are filled in, as stored fingerprints have them.
 */
export const GIVEN_FIELDS = {
  ...mapFields<OptionalSchemas>((field, name) =>
    CHANGED_FIELDS[name].meta({ description: field.description, default: field.default ?? undefined }),
  ),
  depends_on: filledIn(TASK_FIELDS.depends_on),
  max_attempts: filledIn(TASK_FIELDS.max_attempts),
  lease: filledIn(TASK_FIELDS.lease),
};

function filledIn<Schema extends z.ZodType>(field: Field<Schema>): z.ZodDefault<Schema> {
  return field.schema.describe(field.description).default(field.default);
}
