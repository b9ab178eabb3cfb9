// A project's named checks and task defaults, and how they go into a task. cli/task-files/project-file.ts reads them.
import { z } from 'zod';
import { refuse } from '../errors.ts';
import { parse, unknownName } from './parse.ts';

export const PROJECT_FILE = 'countersign.yaml';
/** The names that the file may have, and a glob that matches both. */
export const PROJECT_FILES = [PROJECT_FILE, 'countersign.yml'];
export const PROJECT_FILE_GLOB = 'countersign.{yaml,yml}';

type Entry = Record<string, unknown>;

export const checkNames = z.preprocess(
  (given) => (typeof given === 'string' ? [given] : (given ?? [])),
  z.array(z.string(), `needs a list of names from the checks of ${PROJECT_FILE}`),
);

const expansion = z.object({
  use: checkNames,
  without: checkNames,
  defaults: z.boolean(`can only be false, to leave out the defaults of ${PROJECT_FILE}`).default(true),
});

export interface Project {
  /** Names the file in errors. */
  name: string;
  checks: Map<string, unknown[]>;
  /** `run` has acceptance tests written before the work. */
  tester?: boolean | undefined;
  /** The checks that every task uses. */
  use: string[];
  /** The other criteria that every task has. */
  criteria: unknown[];
  /** The other fields that a task has unless it sets them. */
  fields: Entry;
}

/** A task or routine with the project's defaults filled in, and `use` replaced by the criteria that it names. */
export function expandTask(entry: Entry, project: Project | undefined): Entry {
  const task = expandCriteria({ criteria: undefined, ...entry }, project);
  if (!project || entry.defaults === false) return task;
  const { setup, hidden_files, ...fields } = project.fields;
  const merged: Entry = { ...fields, ...(entry.commit !== false && { setup, hidden_files }), ...task };
  if (fields.params && z.looseObject({}).safeParse(task.params).success) {
    merged.params = { ...fields.params, ...(task.params as Entry) };
  }
  return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined));
}

/**
 * Expands only the criteria, and only if the entry speaks of them. The defaults' criteria are added, never replaced, so
 * that a task cannot lose a guard by having a check of its own. Its own go first: errors then give their true positions.
 */
export function expandCriteria(entry: Entry, project: Project | undefined): Entry {
  const { use: _use, without: _without, defaults: _defaults, ...rest } = entry;
  const { use, without, defaults } = parse(expansion, entry);
  const own = entry.criteria ?? [];
  if (!('criteria' in entry || 'use' in entry || 'without' in entry) || !Array.isArray(own)) return rest;
  const inherited = defaults ? project : undefined;
  const usual = inherited?.use ?? [];
  const stray = without.find((name) => !usual.includes(name));
  if (stray !== undefined) {
    refuse('invalid', `without: "${stray}" is not among the default checks (${usual.join(', ') || 'there are none'})`);
  }
  const named = criteriaNamed([...usual.filter((name) => !without.includes(name)), ...use], project);
  return { ...rest, criteria: [...own, ...(inherited?.criteria ?? []), ...named] };
}

export function criteriaNamed(use: string[], project: Project | undefined): unknown[] {
  return [...new Set(use)].flatMap((name) => {
    if (!project) refuse('invalid', `use: there is no ${PROJECT_FILE} in this project. "countersign init" writes one`);
    if (project.checks.size === 0) refuse('invalid', `use: ${project.name} has no checks`);
    const criteria =
      project.checks.get(name) ?? refuse('invalid', `use: ${unknownName('check', name, [...project.checks.keys()])}`);
    // So a verdict names the check as `without` does.
    return criteria.map((criterion, index) => ({
      name: criteria.length > 1 ? `${name} #${index + 1}` : name,
      ...(criterion as object),
    }));
  });
}
