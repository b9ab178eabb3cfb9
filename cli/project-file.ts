// countersign.yaml: a project's named checks and task defaults. The server stores none of it.
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { parse, strictObject } from '../core/contract/parse.ts';
import { checkNames, criteriaNamed, PROJECT_FILE, type Project } from '../core/contract/project.ts';
import { JOB_FIELDS } from '../core/contract/requests.ts';
import { refuse } from '../core/errors.ts';
import { BUILT_IN } from '../criteria/registry.ts';
import { readBytes } from './input.ts';
import { parseDocuments, withErrorLocation } from './yaml-documents.ts';

/** The check that `init` writes outside the defaults, and that `run --new` advises. */
export const NEW_TESTS = 'new-tests';

/** Only the server knows a plug-in's type, so such a criterion is validated once a task has it. */
const criterion = z.looseObject({ type: z.string() }).superRefine((given, context) => {
  if (!BUILT_IN.definitions.has(given.type)) return;
  const { error } = BUILT_IN.schema.safeParse(given, {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
});
const criteria = z.array(criterion, 'needs a list of criteria');

const { title: _, ...DEFAULT_FIELDS } = JOB_FIELDS;

const projectFile = strictObject({
  checks: z.record(z.string(), criteria.min(1, 'needs at least one criterion')).nullish(),
  defaults: strictObject({ ...DEFAULT_FIELDS, criteria, use: checkNames })
    .partial()
    .nullish(),
});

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
