import { z } from 'zod';
import type { Countersign, Criterion, Definitions, RoutineChanges } from '../../client/index.ts';
import { criteriaOf } from '../../core/contract/criteria.ts';
import { routineDefinition, taskDefinition } from '../../core/contract/definitions.ts';
import { parse } from '../../core/contract/parse.ts';
import { expandCriteria, expandTask, type Project } from '../../core/contract/project.ts';
import { type TaskSpec, taskSpec } from '../../core/contract/requests.ts';
import { type RoutineSpec, routineChanges, routineSpec } from '../../core/contract/routines.ts';
import { refuse } from '../../core/errors.ts';
import { inDependencyOrder } from '../../core/task/dependency-order.ts';
import type { Registry } from '../../criteria/registry.ts';
import { BUILT_IN, createRegistry } from '../../criteria/registry.ts';
import { readText } from '../input.ts';
import { findProjectFile } from './project-file.ts';
import { parseDocuments, placeName, withErrorLocation } from './yaml-documents.ts';

export interface FileOptions {
  encoding?: string | undefined;
  connect?(): Countersign;
  /** For criteria that run in this process. Otherwise the server is asked for its plug-ins' types. */
  registry?: Registry;
}

/** The schema of a list of criteria. A plug-in's criterion is typed as `Criterion` here; the server validates it. */
type CriteriaSchema = z.ZodType<Criterion[], unknown[]>;
type Spec<Parsed> = Omit<Parsed, 'criteria'> & { criteria: Criterion[] };

type Entry = Record<string, unknown>;

interface TaskFile {
  tasks: Spec<TaskSpec>[];
  isList: boolean;
}

/** Every task in a YAML or JSON file, each after those it depends on. One bad task refuses the whole file. */
export async function readTaskFile(path: string, options: FileOptions = {}): Promise<TaskFile> {
  return parseTaskFile(await readText(path, options.encoding), path, await findProjectFile(), options);
}

/** As `readTaskFile`, for text that is not on disk. `name` names it in errors. */
export async function parseTaskFile(
  text: string,
  name: string,
  project: Project | undefined,
  options: FileOptions = {},
): Promise<TaskFile> {
  const { entries, isList } = await parseEntries(text, name, options, {
    noun: 'task',
    expand: (entry) => expandTask(entry, project),
    read: (entry, criteria) =>
      isRoutine(entry)
        ? refuse('invalid', 'with cron or every, this is a routine. Give it to "routine create" or "apply".')
        : parse(taskSpec.safeExtend({ criteria }), entry),
  });
  return { tasks: withErrorLocation(name, () => inDependencyOrder(entries)), isList };
}

/** `timing` is what the command's options add to each routine. */
export async function readRoutineFile(
  path: string,
  timing: object,
  options: FileOptions,
): Promise<{ routines: Spec<RoutineSpec>[]; isList: boolean }> {
  const project = await findProjectFile();
  const { entries, isList } = await parseEntries(await readText(path, options.encoding), path, options, {
    noun: 'routine',
    expand: (entry) => expandTask(entry, project),
    read: (entry, criteria) => parse(routineSpec.safeExtend({ criteria }), { ...entry, ...timing }),
  });
  return { routines: withErrorLocation(path, () => inDependencyOrder(entries)), isList };
}

/** The files of `apply`. An entry with `cron` or `every` is a routine. */
export async function readDefinitions(paths: string[], options: FileOptions): Promise<Definitions> {
  const project = await findProjectFile();
  const definitions: Definitions = { tasks: [], routines: [] };
  const pathOf = new Map<string, string>();
  for (const path of new Set(paths)) {
    const { entries } = await parseEntries(await readText(path, options.encoding), path, options, {
      noun: 'entry',
      allowsEmptyList: true,
      expand: (entry) => expandTask(entry, project),
      read: (entry, criteria) =>
        isRoutine(entry)
          ? parse(routineDefinition.safeExtend({ criteria }), entry)
          : parse(taskDefinition.safeExtend({ criteria }), entry),
    });
    for (const entry of entries) {
      const earlier = pathOf.get(entry.id);
      if (earlier) refuse('invalid', `${path}: the id ${entry.id} is used in ${earlier} already.`);
      pathOf.set(entry.id, path);
      ('time_zone' in entry ? definitions.routines : definitions.tasks).push(entry);
    }
  }
  return definitions;
}

/** Also accepts the file that the routine was created from. */
export async function readRoutineChanges(
  path: string,
  routineId: string,
  options: FileOptions,
): Promise<RoutineChanges> {
  const project = await findProjectFile();
  const { entries } = await parseEntries(await readText(path, options.encoding), path, options, {
    noun: 'routine',
    expand: (entry) => expandCriteria(entry, project),
    read: ({ id = routineId, paused, ...changes }, criteria) =>
      String(id) === routineId ? [parse(routineChanges.safeExtend({ criteria: criteria.optional() }), changes)] : [],
  });
  const [changes, another] = entries.flat();
  return changes && !another ? changes : refuse('invalid', `${path} has to hold the routine ${routineId} once.`);
}

/** Reads a list of criteria as it is, or the criteria that a task would be created with. */
export async function readCriteriaFile(path: string, options: FileOptions): Promise<Criterion[]> {
  const [document, ...others] = parseDocuments(await readText(path, options.encoding), path);
  if (!document || others.length > 0) refuse('invalid', `${path} has to hold one list of criteria, or one task.`);
  refuseWorksheet(document, path);
  const project = Array.isArray(document) ? undefined : await findProjectFile();
  const entry = Array.isArray(document)
    ? { criteria: document }
    : withErrorLocation(path, () => expandCriteria(parse(z.looseObject({}), document), project));
  const criteria = await criteriaSchemaFor([entry], options);
  return withErrorLocation(path, () => parse(z.object({ criteria }), entry).criteria);
}

/** Reads one criterion, a list, or `use` and `criteria` as in a task. The project's defaults are not added. */
export async function readAddedCriteria(path: string, options: FileOptions): Promise<Criterion[]> {
  const [document, ...others] = parseDocuments(await readText(path, options.encoding), path);
  if (typeof document !== 'object' || others.length > 0)
    refuse('invalid', `${path} has to hold one criterion, or one list of them.`);
  refuseWorksheet(document, path);
  const given = document as Entry;
  const isTask = 'criteria' in given || 'use' in given;
  const project = isTask ? await findProjectFile() : undefined;
  const entry = isTask
    ? withErrorLocation(path, () => expandCriteria({ ...given, defaults: false }, project))
    : { criteria: [document].flat() };
  const criteria = await criteriaSchemaFor([entry], options);
  return withErrorLocation(path, () => parse(z.object({ criteria }), entry).criteria);
}

function isRoutine(entry: Entry): boolean {
  return 'cron' in entry || 'every' in entry;
}

function refuseWorksheet(document: unknown, path: string): void {
  if (typeof document !== 'object' || document === null || !('groups' in document)) return;
  refuse('invalid', `${path} is a worksheet, which names its own tasks. Give it as: task amend --worksheet ${path}`);
}

export async function registryOfServer(client: Countersign): Promise<Registry> {
  return createRegistry(
    [],
    (await client.criterionTypes()).items.map(({ type }) => type),
  );
}

interface EntryReader<Parsed> {
  noun: string;
  /** An explicit `[]`. A file with nothing in it is always refused, since a failed command leaves one. */
  allowsEmptyList?: boolean;
  expand(entry: Entry): Entry;
  read(entry: Entry, criteria: CriteriaSchema): Parsed;
}

async function parseEntries<Parsed>(
  text: string,
  name: string,
  options: FileOptions,
  { noun, allowsEmptyList, expand, read }: EntryReader<Parsed>,
): Promise<{ entries: Parsed[]; isList: boolean }> {
  const documents = parseDocuments(text, name);
  const found = documents.flat().filter((entry) => entry !== null);
  if (found.length === 0 && !(allowsEmptyList && documents.some(Array.isArray)))
    refuse('invalid', `${placeName(name)} holds no ${noun}.`);
  const isList = documents.length > 1 || Array.isArray(documents[0]);
  const place = (index: number): string => (isList ? `${name}, ${noun} ${index + 1}` : name);
  const expanded = found.map((entry, index) =>
    withErrorLocation(place(index), () => expand(parse(z.looseObject({}), entry))),
  );
  const criteria = await criteriaSchemaFor(expanded, options);
  const entries = expanded.map((entry, index) => withErrorLocation(place(index), () => read(entry, criteria)));
  return { entries, isList };
}

export async function criteriaSchemaFor(
  entries: unknown[],
  { connect, registry: own = BUILT_IN }: FileOptions,
): Promise<CriteriaSchema> {
  const criteria = entries.flatMap((entry) => (entry as { criteria?: { type?: unknown }[] } | null)?.criteria ?? []);
  const mayBePlugin = criteria.some((item) => typeof item?.type === 'string' && !BUILT_IN.definitions.has(item.type));
  const registry = mayBePlugin && connect ? await registryOfServer(connect()) : own;
  return criteriaOf(registry.schema) as CriteriaSchema;
}
