// countersign.yaml: a project's named checks and task defaults. The server never sees it.
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { parse, strictObject, unknownName } from '../core/contract/parse.ts';
import { JOB_FIELDS } from '../core/contract/requests.ts';
import { refuse } from '../core/errors.ts';
import { BUILT_IN } from '../criteria/registry.ts';
import { readBytes } from './input.ts';
import { parseDocuments, withErrorLocation } from './yaml-documents.ts';

export const PROJECT_FILE = 'countersign.yaml';
/** The check that `init` writes outside the defaults, and that `run --new` advises. */
export const NEW_TESTS = 'new-tests';

type Entry = Record<string, unknown>;

/** Only the server knows a plug-in's type, so such a criterion is validated once a task has it. */
const criterion = z.looseObject({ type: z.string() }).superRefine((given, context) => {
  if (!BUILT_IN.definitions.has(given.type)) return;
  const { error } = BUILT_IN.schema.safeParse(given, {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
});
const criteria = z.array(criterion, 'needs a list of criteria');

const names = z.preprocess(
  (given) => (typeof given === 'string' ? [given] : (given ?? [])),
  z.array(z.string(), `needs a list of names from the checks of ${PROJECT_FILE}`),
);

const { title: _, ...DEFAULT_FIELDS } = JOB_FIELDS;

const projectFile = strictObject({
  checks: z.record(z.string(), criteria.min(1, 'needs at least one criterion')).nullish(),
  defaults: strictObject({ ...DEFAULT_FIELDS, criteria, use: names })
    .partial()
    .nullish(),
});

const expansion = z.object({
  use: names,
  without: names,
  defaults: z.boolean(`can only be false, to leave out the defaults of ${PROJECT_FILE}`).default(true),
});

export interface Project {
  /** Names the file in errors. */
  name: string;
  checks: Map<string, unknown[]>;
  /** The checks that every task uses. */
  use: string[];
  /** The other criteria that every task has. */
  criteria: unknown[];
  /** The other fields that a task has unless it sets them. */
  fields: Entry;
}

/** Undefined if the text holds tasks: the file's name was free for that use in version 0.2.0. */
export function parseProjectFile(text: string, name: string): Project | undefined {
  const documents = parseDocuments(text.replace(/^\uFEFF/, ''), name);
  if (documents.flat().some((entry) => typeof entry === 'object' && entry && 'title' in entry)) return undefined;
  return withErrorLocation(name, () => {
    if (documents.length > 1) refuse('invalid', 'has to hold one YAML document');
    const { checks, defaults } = parse(projectFile, documents[0] ?? {});
    const { use = [], criteria = [], ...fields } = defaults ?? {};
    const project = { name, checks: new Map(Object.entries(checks ?? {})), use, criteria, fields };
    withErrorLocation('defaults', () => criteriaNamed(use, project));
    return project;
  });
}

/** The nearest folder that has the file, from `folder` up to the top level of its repository. */
export function findProjectFolder(folder: string = process.cwd()): string | undefined {
  if (existsSync(join(folder, PROJECT_FILE))) return folder;
  return existsSync(join(folder, '.git')) || dirname(folder) === folder
    ? undefined
    : findProjectFolder(dirname(folder));
}

export async function findProjectFile(): Promise<Project | undefined> {
  const folder = findProjectFolder();
  if (folder === undefined) return undefined;
  const name = relative('.', join(folder, PROJECT_FILE));
  return parseProjectFile(decodeProjectFile(await readBytes(name), name), name);
}

/** No option names this file's encoding. PowerShell writes UTF-16, with a byte order mark. */
function decodeProjectFile(bytes: Buffer, name: string): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    refuse('invalid', `${name} is not UTF-8 text. Save it as UTF-8.`);
  }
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

function criteriaNamed(use: string[], project: Project | undefined): unknown[] {
  return [...new Set(use)].flatMap((name) => {
    if (!project) refuse('invalid', `use: there is no ${PROJECT_FILE} in this project. "countersign init" writes one`);
    if (project.checks.size === 0) refuse('invalid', `use: ${project.name} has no checks`);
    return (
      project.checks.get(name) ?? refuse('invalid', `use: ${unknownName('check', name, [...project.checks.keys()])}`)
    );
  });
}
