import { type Document, isPair, parseAllDocuments, visit as walk } from 'yaml';
import { z } from 'zod';
import { type Criterion, criteria } from '../core/contract/criteria.ts';
import { parse } from '../core/contract/parse.ts';
import { type TaskSpec, taskSpec } from '../core/contract/requests.ts';
import { type RoutineChanges, type RoutineSpec, routineChanges, routineSpec } from '../core/contract/routines.ts';
import { CountersignError, messageOf, refuse } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { readText } from './input.ts';

/** Every task in a YAML or JSON file, each after those it depends on. One bad task refuses the whole file. */
export async function readTaskFile(path: string, encoding?: string): Promise<{ tasks: TaskSpec[]; isList: boolean }> {
  const { entries, isList } = await readEntries(path, encoding, 'task', (entry) => parse(taskSpec, entry));
  return { tasks: within(path, () => inDependencyOrder(entries)), isList };
}

/** `timing` is what the command's options add to each one. */
export async function readRoutineFile(
  path: string,
  timing: object,
  encoding?: string,
): Promise<{ routines: RoutineSpec[]; isList: boolean }> {
  const { entries, isList } = await readEntries(path, encoding, 'routine', (entry) =>
    parse(routineSpec, { ...entry, ...timing }),
  );
  return { routines: entries, isList };
}

/** The file that a routine was created from will do. */
export async function readRoutineChanges(path: string, routineId: string, encoding?: string): Promise<RoutineChanges> {
  const { entries } = await readEntries(path, encoding, 'routine', ({ id = routineId, paused, ...changes }) =>
    String(id) === routineId ? [parse(routineChanges, changes)] : [],
  );
  const [changes, another] = entries.flat();
  return changes && !another ? changes : refuse('invalid', `${path} has to hold the routine ${routineId} once.`);
}

async function readEntries<Entry>(
  path: string,
  encoding: string | undefined,
  noun: string,
  read: (entry: Record<string, unknown>) => Entry,
): Promise<{ entries: Entry[]; isList: boolean }> {
  const documents = await readDocuments(path, encoding);
  const found = documents.flat().filter((entry) => entry !== null);
  if (found.length === 0) refuse('invalid', `${path} holds no ${noun}.`);
  const isList = documents.length > 1 || Array.isArray(documents[0]);
  const entries = found.map((entry, index) =>
    within(isList ? `${path}, ${noun} ${index + 1}` : path, () => read(parse(z.looseObject({}), entry))),
  );
  return { entries, isList };
}

/** A list of criteria, or a task whose `criteria` are meant. */
export async function readCriteriaFile(path: string, encoding?: string): Promise<Criterion[]> {
  const documents = await readDocuments(path, encoding);
  if (documents.length !== 1) refuse('invalid', `${path} has to hold one list of criteria, or one task.`);
  const [document] = documents;
  return within(
    path,
    () => parse(z.object({ criteria }), Array.isArray(document) ? { criteria: document } : document).criteria,
  );
}

async function readDocuments(path: string, encoding: string | undefined): Promise<unknown[]> {
  const text = await readText(path, encoding);
  const documents = parseAllDocuments(text.replace(/\r(?!\n)/g, '\n'), { merge: true }).map((document) =>
    within(path, () => {
      const [error] = document.errors;
      if (error) {
        const line = text.split(/\r\n|\r|\n/)[(error.linePos?.[0].line ?? 1) - 1] ?? '';
        const cause = error.message.replace(/:\n[\s\S]*/, '');
        refuse('invalid', `this is neither YAML nor JSON: ${cause}, which reads ${JSON.stringify(excerpt(line, 80))}`);
      }
      refuseMangledIds(document);
      return document.toJS();
    }),
  );
  return documents.filter((document) => document !== null);
}

/** YAML reads `id: 007` as 7 and `id: 1.10` as 1.1, which would name another task. */
function refuseMangledIds(document: Document): void {
  walk(document, {
    Scalar(_, { value, source }, path) {
      const field = String(path.findLast(isPair)?.key);
      if (typeof value === 'number' && String(value) !== source && ['id', 'depends_on'].includes(field)) {
        refuse('invalid', `${field}: put ${source} in quotes, or it is read as the number ${value}`);
      }
    },
  });
}

function inDependencyOrder(tasks: TaskSpec[]): TaskSpec[] {
  const byId = new Map<string, TaskSpec>();
  for (const task of tasks) {
    if (task.id === undefined) continue;
    if (byId.has(task.id)) refuse('invalid', `two tasks have the id ${task.id}`);
    byId.set(task.id, task);
  }
  const ordered = new Set<TaskSpec>();
  const visit = (task: TaskSpec | undefined, trail: TaskSpec[]): void => {
    if (task === undefined || ordered.has(task)) return;
    const path = [...trail, task];
    if (trail.includes(task)) refuse('invalid', `depends_on goes in a circle: ${path.map(({ id }) => id).join(' → ')}`);
    for (const id of task.depends_on) visit(byId.get(id), path);
    ordered.add(task);
  };
  for (const task of tasks) visit(task, []);
  return [...ordered];
}

function within<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    refuse(
      error instanceof CountersignError ? error.code : 'invalid',
      `${place.replace(/^-(?=,| |$)/, 'standard input')}: ${messageOf(error)}`,
    );
  }
}
