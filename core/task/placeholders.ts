// What a placeholder looks like, and which value it has.
import type { Params } from '../contract/task-fields.ts';
import type { Timestamp } from '../time.ts';
import type { StoredCriterion } from './traits.ts';

/** The values of a task's placeholders. Countersign's own queries have only the first two. */
export interface Placeholders {
  task_id: string;
  started_at: Timestamp;
  date?: string | undefined;
  params?: Params | undefined;
  /** Fields of the agent's result, as text. Null while there is no result. */
  result?: Record<string, string> | null | undefined;
}

/** What a field of a criterion holds, which decides how a value gets into it. */
export const FIELD_KINDS = ['sql', 'path', 'glob', 'url', 'command'] as const;
export type FieldKind = (typeof FIELD_KINDS)[number];

/**
 * Its group is the name, with any spaces after it. Names start with a letter, since '{{1}}' is an array in SQL.
 * Only the source is kept: workflows share this module frozen, and a RegExp with the flag g writes to itself.
 */
export const PLACEHOLDER: string = /\{\{\s*([A-Za-z_][^{}]{0,200})\}\}/.source;

const RESERVED = /^(task_id|started_at|date|(params|result)\..+)$/;
const RESULT = 'result.';
/** Stands for the result's whole text, for a check that needs it in a checkout or on a runner. No author can write it. */
export const WHOLE_RESULT = 'result.{}';
const VARIABLE_NAME = /^(\w+\.)?[\w-]{1,64}$/;

/** The names of everything in `text` that looks like a placeholder. */
export function namesIn(text: string): string[] {
  return [...text.matchAll(new RegExp(PLACEHOLDER, 'g'))].map(([, name = '']) => name.trim());
}

/** Other names stay in a path or URL as they are: a template's folder may be called {{project}}. */
export function isReserved(name: string): boolean {
  return RESERVED.test(name);
}

export function isFromResult(name: string): boolean {
  return name.startsWith(RESULT);
}

/** Null for a field of a result that does not exist yet, and undefined if there is no such placeholder. */
export function placeholderValue(name: string, values: Placeholders): string | null | undefined {
  if (name === 'task_id' || name === 'started_at' || name === 'date') return values[name];
  if (!isReserved(name)) return undefined;
  const group = isFromResult(name) ? values.result : values.params;
  if (!group) return group;
  const key = name.slice(name.indexOf('.') + 1);
  return Object.hasOwn(group, key) ? String(group[key]) : undefined;
}

/** The placeholders that can be used with these values, for messages. */
export function describeKnown({ date, params = {} }: Placeholders): string {
  const later = date === undefined ? [] : ['date', ...Object.keys(params).map((key) => `params.${key}`), 'result.NAME'];
  return ['task_id', 'started_at', ...later].map((name) => `{{${name}}}`).join(', ');
}

/** `request` is a request to check or judge a task. */
export function placeholdersOf(
  request: { root_id: string } & Pick<Placeholders, 'started_at' | 'date' | 'params'>,
  result: Record<string, string> | null,
): Placeholders {
  const { root_id: task_id, started_at, date, params } = request;
  return { task_id, started_at, date, params, result };
}

export function valuesForQueries({ traits }: StoredCriterion, values: Placeholders): Placeholders {
  return traits.braces_are_text ? { task_id: values.task_id, started_at: values.started_at } : values;
}

export function namesUsedBy(criteria: readonly StoredCriterion[]): string[] {
  return [...new Set(criteria.flatMap(({ traits }) => traits.placeholders ?? []))];
}

/** The fields of the result that these criteria read. */
export function resultFieldsOf(criteria: readonly StoredCriterion[]): string[] {
  return resultFieldsAmong(namesUsedBy(criteria));
}

export function resultFieldsAmong(names: string[]): string[] {
  return names.filter(isFromResult).map((name) => name.slice(RESULT.length));
}

/** `params.region` is COUNTERSIGN_PARAMS_REGION. */
export function variableName(name: string): string {
  return `COUNTERSIGN_${name.replace(/\W/g, '_').toUpperCase()}`;
}

/** The values as a command's environment. A variable that two fields disagree on is left out: either could be meant. */
export function variablesOf(values: Placeholders): Record<string, string> {
  const grouped = (['params', 'result'] as const).flatMap((group) =>
    Object.keys(values[group] ?? {}).map((key) => `${group}.${key}`),
  );
  const variables = new Map<string, string | null | undefined>();
  for (const name of ['task_id', 'started_at', 'date', ...grouped].filter((name) => VARIABLE_NAME.test(name))) {
    const [variable, value] = [variableName(name), placeholderValue(name, values)];
    variables.set(variable, variables.has(variable) && variables.get(variable) !== value ? undefined : value);
  }
  return Object.fromEntries([...variables].filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}
