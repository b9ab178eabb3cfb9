import { type Document, isMap, isPair, parseAllDocuments, visit as walk } from 'yaml';
import { z } from 'zod';
import type { Countersign, Criterion, RoutineChanges } from '../client/index.ts';
import { criteriaOf } from '../core/contract/criteria.ts';
import { parse } from '../core/contract/parse.ts';
import { type TaskSpec, taskSpec } from '../core/contract/requests.ts';
import { type RoutineSpec, routineChanges, routineSpec } from '../core/contract/routines.ts';
import { CountersignError, messageOf, refuse } from '../core/errors.ts';
import { inDependencyOrder } from '../core/task/dependency-order.ts';
import { excerpt } from '../core/text.ts';
import type { Registry } from '../criteria/registry.ts';
import { BUILT_IN, createRegistry } from '../criteria/registry.ts';
import { readText } from './input.ts';

const QUOTE_PLACEHOLDERS = 'put a text that has a placeholder in quotes';

export interface FileOptions {
  encoding?: string | undefined;
  connect?(): Countersign;
  /** For criteria that run in this process. Otherwise the server is asked for its plug-ins' types. */
  registry?: Registry;
}

/** The schema of a list of criteria. A plug-in's criterion is typed as `Criterion` here; the server validates it. */
type CriteriaSchema = z.ZodType<Criterion[], unknown[]>;
type Spec<Parsed> = Omit<Parsed, 'criteria'> & { criteria: Criterion[] };

/** Every task in a YAML or JSON file, each after those it depends on. One bad task refuses the whole file. */
export async function readTaskFile(
  path: string,
  options: FileOptions = {},
): Promise<{ tasks: Spec<TaskSpec>[]; isList: boolean }> {
  const { entries, isList } = await readEntries(path, options, 'task', (entry, criteria) =>
    parse(taskSpec.safeExtend({ criteria }), entry),
  );
  return { tasks: withErrorLocation(path, () => inDependencyOrder(entries)), isList };
}

/** `timing` is what the command's options add to each routine. */
export async function readRoutineFile(
  path: string,
  timing: object,
  options: FileOptions,
): Promise<{ routines: Spec<RoutineSpec>[]; isList: boolean }> {
  const { entries, isList } = await readEntries(path, options, 'routine', (entry, criteria) =>
    parse(routineSpec.safeExtend({ criteria }), { ...entry, ...timing }),
  );
  return { routines: entries, isList };
}

/** Also accepts the file that the routine was created from. */
export async function readRoutineChanges(
  path: string,
  routineId: string,
  options: FileOptions,
): Promise<RoutineChanges> {
  const { entries } = await readEntries(path, options, 'routine', ({ id = routineId, paused, ...changes }, criteria) =>
    String(id) === routineId ? [parse(routineChanges.safeExtend({ criteria: criteria.optional() }), changes)] : [],
  );
  const [changes, another] = entries.flat();
  return changes && !another ? changes : refuse('invalid', `${path} has to hold the routine ${routineId} once.`);
}

/** Reads a list of criteria, or the `criteria` of a task. */
export async function readCriteriaFile(path: string, options: FileOptions): Promise<Criterion[]> {
  const documents = await readDocuments(path, options.encoding);
  if (documents.length !== 1) refuse('invalid', `${path} has to hold one list of criteria, or one task.`);
  const entry = Array.isArray(documents[0]) ? { criteria: documents[0] } : documents[0];
  const criteria = await criteriaSchemaFor([entry], options);
  return withErrorLocation(path, () => parse(z.object({ criteria }), entry).criteria);
}

export async function registryOfServer(client: Countersign): Promise<Registry> {
  return createRegistry(
    [],
    (await client.criterionTypes()).items.map(({ type }) => type),
  );
}

async function readEntries<Entry>(
  path: string,
  options: FileOptions,
  noun: string,
  read: (entry: Record<string, unknown>, criteria: CriteriaSchema) => Entry,
): Promise<{ entries: Entry[]; isList: boolean }> {
  const documents = await readDocuments(path, options.encoding);
  const found = documents.flat().filter((entry) => entry !== null);
  if (found.length === 0) refuse('invalid', `${path} holds no ${noun}.`);
  const isList = documents.length > 1 || Array.isArray(documents[0]);
  const criteria = await criteriaSchemaFor(found, options);
  const entries = found.map((entry, index) =>
    withErrorLocation(isList ? `${path}, ${noun} ${index + 1}` : path, () =>
      read(parse(z.looseObject({}), entry), criteria),
    ),
  );
  return { entries, isList };
}

async function criteriaSchemaFor(
  entries: unknown[],
  { connect, registry: own = BUILT_IN }: FileOptions,
): Promise<CriteriaSchema> {
  const criteria = entries.flatMap((entry) => (entry as { criteria?: { type?: unknown }[] } | null)?.criteria ?? []);
  const mayBePlugin = criteria.some((item) => typeof item?.type === 'string' && !BUILT_IN.definitions.has(item.type));
  const registry = mayBePlugin && connect ? await registryOfServer(connect()) : own;
  return criteriaOf(registry.schema) as CriteriaSchema;
}

async function readDocuments(path: string, encoding: string | undefined): Promise<unknown[]> {
  const text = await readText(path, encoding);
  const documents = parseAllDocuments(text.replace(/\r(?!\n)/g, '\n'), { merge: true }).map((document) =>
    withErrorLocation(path, () => {
      const [error] = document.errors;
      if (error) {
        const line = text.split(/\r\n|\r|\n/)[(error.linePos?.[0].line ?? 1) - 1] ?? '';
        const cause = error.message.replace(/:\n[\s\S]*/, '');
        const hint = line.includes('{{') ? `; ${QUOTE_PLACEHOLDERS}` : '';
        refuse(
          'invalid',
          `this is neither YAML nor JSON: ${cause}, which reads ${JSON.stringify(excerpt(line, 80))}${hint}`,
        );
      }
      refuseMisreadValues(document);
      return document.toJS();
    }),
  );
  return documents.filter((document) => document !== null);
}

/** YAML reads `007` as 7 and `1.10` as 1.1, which would name another task or file, and `{{date}}` as nested maps. */
function refuseMisreadValues(document: Document): void {
  walk(document, {
    Pair(_, { key }, path) {
      if (isMap(key) && key.flow) refuse('invalid', `${path.findLast(isPair)?.key}: ${QUOTE_PLACEHOLDERS}`);
    },
    Scalar(_, { value, source }, path) {
      const [field = '', parent] = path
        .filter(isPair)
        .map(({ key }) => String(key))
        .reverse();
      const isName = ['id', 'depends_on'].includes(field) || parent === 'params';
      if (typeof value === 'number' && String(value) !== source && isName) {
        refuse('invalid', `${field}: put ${source} in quotes, or it is read as the number ${value}`);
      }
    },
  });
}

function withErrorLocation<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    refuse(
      error instanceof CountersignError ? error.code : 'invalid',
      `${place.replace(/^-(?=,| |$)/, 'standard input')}: ${messageOf(error)}`,
    );
  }
}
