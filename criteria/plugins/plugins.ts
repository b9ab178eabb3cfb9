import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { Semaphore } from 'async-mutex';
import { createBirpc } from 'birpc';
import { z } from 'zod';
import { COMMON_FIELDS, type Criterion } from '../../core/contract/criteria.ts';
import { checkEvidence } from '../../core/contract/evidence.ts';
import { parse, strictObject } from '../../core/contract/parse.ts';
import { messageOf, refuse } from '../../core/errors.ts';
import { packagePath } from '../../core/package.ts';
import { type Finding, timeoutMs } from '../../core/task/criteria.ts';
import { FIELD_KINDS } from '../../core/task/placeholders.ts';
import type { DeclaredTraits } from '../../core/task/traits.ts';
import { storable } from '../../core/text.ts';
import type { CriterionDefinition } from '../define.ts';
import { BUILT_IN, createRegistry, type Registry } from '../registry.ts';
import { isDryRun } from '../thread.ts';
import type { PluginCall, PluginThread } from './thread-entry.ts';

const THREAD_ENTRY = packagePath('dist/criteria/plugins/thread-entry.js');
const VALIDATION_TIMEOUT_MS = 10_000;
const RESERVED_FIELDS = ['type', 'traits', ...Object.keys(COMMON_FIELDS)];
/** Each thread has its own copy of the plug-in and its libraries, so their number is limited. */
const THREADS = { verdicts: new Semaphore(16), dryRuns: new Semaphore(8) };

// A plug-in may be plain JavaScript, so all that comes from one is checked.
const method = z.custom((value) => typeof value === 'function', 'needs a function');
const flag = z.boolean().optional();
const texts = z.array(z.string());

const definitionSchema = strictObject({
  type: z.string().regex(/^[a-z][a-z\d_]{0,63}$/, 'needs lower-case letters, digits and _, at most 64'),
  fields: z
    .record(z.string(), z.instanceof(z.ZodType, { error: 'needs a zod schema' }))
    .refine((fields) => !RESERVED_FIELDS.some((name) => name in fields), `cannot have ${RESERVED_FIELDS.join(', ')}`),
  refine: method.optional(),
  expects: method,
  detailField: z.string().optional(),
  placeholders: z.record(z.string(), z.enum(FIELD_KINDS)).optional(),
  defaultTimeout: COMMON_FIELDS.timeout,
  traits: method.optional(),
  validate: method.optional(),
  check: method,
  askJudge: method.optional(),
});

const traitsSchema = strictObject({
  baseline: texts.optional(),
  needs_workspace: flag,
  runs_command: flag,
  reads_only_result: flag,
  waits_for_person: flag,
  judge: strictObject({ files: texts }).optional(),
  is_guard: flag,
  needs_commit: flag,
  uses_network: flag,
  writes: texts.optional(),
} satisfies Record<keyof DeclaredTraits, z.ZodType>).refine(
  ({ judge, waits_for_person }) => !judge || waits_for_person,
  'judge goes with waits_for_person',
);

const resultSchema = z
  .object({
    status: z.enum(['pass', 'fail', 'error', 'skipped']),
    observed: z.string(),
    question: z.string().trim().min(1).optional(),
    evidence: checkEvidence.optional(),
    lasting: z.literal(true).optional(),
    retry_after_ms: z.int().min(0).max(3_600_000).optional(),
    snapshot: z.json().optional(),
    warning: z.string().optional(),
    stamp: z.string().optional(),
  })
  .refine(({ status, question }) => question === undefined || status === 'skipped', {
    path: ['question'],
    error: 'A check that asks cannot also pass, fail or break. Return ask(question, observed)',
  });

const problemsSchema = z.array(
  z.union([z.object({ error: z.string(), field: z.string() }), z.object({ warning: z.string() })]),
);

const questionSchema = z.object({
  rubric: z.string(),
  evidence: z.array(z.object({ label: z.string(), text: z.string(), cut: z.boolean() })),
});

class PluginTimeout extends Error {}

/** The built-in types, and those that these files export: as their default, one definition or a list. */
export async function loadCriteria(files: string[]): Promise<Registry> {
  const plugins: CriterionDefinition[] = [];
  for (const file of new Set(files.map((given) => resolve(given)))) {
    try {
      const exported = (await import(pathToFileURL(file).href)).default;
      if (!exported) throw new Error('it has no default export. Write: export default defineCriterion({ … })');
      for (const definition of [exported].flat() as CriterionDefinition[]) {
        const { error } = definitionSchema.safeParse(definition);
        if (error)
          throw new Error(
            z
              .prettifyError(error)
              .replace(/✖ |\n\s+→/g, ' ')
              .trim(),
          );
        const isTaken =
          BUILT_IN.definitions.has(definition.type) || plugins.some(({ type }) => type === definition.type);
        if (isTaken) throw new Error(`there is a type ${definition.type} already. Choose another name`);
        plugins.push(isolated(file, definition));
      }
    } catch (error) {
      refuse('invalid', `Cannot load the plug-in ${file}: ${messageOf(error)}`);
    }
  }
  return plugins.length > 0 ? createRegistry(plugins) : BUILT_IN;
}

/** The same definition, made safe to call: whatever its code throws, returns or fails to return, the process goes on. */
function isolated(file: string, definition: CriterionDefinition): CriterionDefinition {
  const { type, expects, traits, validate, askJudge, defaultTimeout } = definition;
  const inThread = (call: Pick<PluginCall, 'method' | 'criterion' | 'before'>, context: object, limitMs: number) =>
    callInThread({ file, type, limitMs, ...call }, context);
  const fault = (error: unknown): string => `the plug-in for ${type} failed: ${messageOf(error)}`;

  function orRefuse<Schema extends z.ZodType>(name: string, schema: Schema, call: () => unknown): z.output<Schema> {
    try {
      return parse(z.object({ [name]: schema }), { [name]: call() })[name as never] as z.output<Schema>;
    } catch (error) {
      refuse('invalid', fault(error));
    }
  }

  /** A fault that the plug-in threw is retried like any check's. A timeout or a malformed result is not. */
  async function orError<Schema extends z.ZodType>(
    call: Promise<unknown>,
    schema: Schema,
  ): Promise<z.output<Schema> | Finding> {
    try {
      const { data, error } = schema.safeParse(await call);
      const cause = error && `it has to return { status, observed }. ${z.prettifyError(error)}`;
      return cause ? { status: 'error', observed: fault(cause) } : (data as z.output<Schema>);
    } catch (error) {
      if (error instanceof PluginTimeout) return { status: 'error', observed: fault(error) };
      throw new Error(fault(error));
    }
  }

  return {
    ...definition,
    expects: (criterion) => orRefuse('expects', z.string().overwrite(storable), () => expects(criterion)),
    traits: (criterion) => orRefuse('traits', traitsSchema, () => traits?.(criterion) ?? {}),
    validate:
      validate &&
      ((criterion, context) =>
        inThread({ method: 'validate', criterion }, context, VALIDATION_TIMEOUT_MS)
          .then((problems) => parse(problemsSchema, problems))
          .catch((error) => [{ warning: `it could not be validated, since ${fault(error)}` }])),
    check: (criterion, { sandbox, mask, checkout, hiddenRoot, toWorkerPath, ...context }, before) =>
      orError(inThread({ method: 'check', criterion, before }, context, context.timeoutMs), resultSchema),
    askJudge:
      askJudge &&
      ((criterion, context) => {
        const limitMs = timeoutMs({
          ...(criterion as Criterion),
          traits: { expected: '', default_timeout: defaultTimeout },
        });
        // Nothing stores evidence on the judge's path, so it would end up in the workflow's history.
        const answer = questionSchema.or(resultSchema.transform(({ evidence, ...finding }) => finding));
        return orError(inThread({ method: 'askJudge', criterion }, context, limitMs), answer);
      }),
  };
}

/** Only a thread of its own can be stopped in an endless loop, and keeps an uncaught error from ending the process. */
function callInThread(
  call: Omit<PluginCall, 'data' | 'functions'>,
  context: { cancelled?: AbortSignal },
): Promise<unknown> {
  const { cancelled } = context;
  const entries = Object.entries(context).filter(([, value]) => !(value instanceof AbortSignal));
  const functions = Object.fromEntries(entries.filter(([, value]) => typeof value === 'function'));
  const data = Object.fromEntries(entries.filter(([name]) => !(name in functions)));

  return THREADS[isDryRun() ? 'dryRuns' : 'verdicts'].runExclusive(async () => {
    cancelled?.throwIfAborted();
    const thread = new Worker(THREAD_ENTRY, { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: 512 } });
    const { run } = createBirpc<PluginThread>(functions, {
      post: (message) => thread.postMessage(message),
      on: (listener) => thread.on('message', listener),
      timeout: -1,
    });
    let stopWatching = (): void => {};
    const stopped = new Promise((_, reject) => {
      const timeout = new PluginTimeout(`it did not end within ${call.limitMs / 1000} s; fix it, or raise the timeout`);
      const timer = setTimeout(reject, call.limitMs, timeout);
      const cancel = (): void => reject(cancelled?.reason);
      cancelled?.addEventListener('abort', cancel);
      thread.on('error', reject).on('exit', (code) => reject(new Error(`it exited with code ${code}`)));
      stopWatching = () => {
        clearTimeout(timer);
        cancelled?.removeEventListener('abort', cancel);
      };
    });
    try {
      return await Promise.race([run({ ...call, data, functions: Object.keys(functions) }), stopped]);
    } finally {
      stopWatching();
      // Not awaited: a thread that is blocked in a system call, such as execSync, ends only when the call does.
      void thread.terminate();
    }
  });
}
