// countersign.yaml, or .yml: a project's named checks and task defaults. The server stores none of it.
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { issueText, PARSE_OPTIONS, parse, strictObject } from '../../core/contract/parse.ts';
import { checkNames, criteriaNamed, PROJECT_FILES, type Project } from '../../core/contract/project.ts';
import { JOB_FIELDS } from '../../core/contract/requests.ts';
import { refuse } from '../../core/errors.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { readBytes } from '../input.ts';
import { parseDocuments, withErrorLocation } from './yaml-documents.ts';

/** Only the server knows a plug-in's type, so such a criterion is validated once a task has it. */
const criterion = z.looseObject({ type: z.string() }).superRefine((given, context) => {
  if (!BUILT_IN.definitions.has(given.type)) return;
  const { error } = BUILT_IN.schema.safeParse(given, PARSE_OPTIONS);
  for (const issue of error?.issues ?? [])
    context.addIssue({ code: 'custom', path: issue.path, message: issueText(issue) });
});
const criteria = z.array(criterion, 'needs a list of criteria');

const { title: _, ...DEFAULT_FIELDS } = JOB_FIELDS;

const projectFile = strictObject({
  tester: z.boolean('needs true or false. To name another agent, give "run" the option --tester').nullish(),
  checks: z.record(z.string(), criteria.min(1, 'needs at least one criterion')).nullish(),
  defaults: strictObject({ ...DEFAULT_FIELDS, criteria, use: checkNames })
    .partial()
    .nullish(),
});

export function parseProjectFile(text: string, name: string): Project {
  const documents = parseDocuments(text, name);
  return withErrorLocation(name, () => {
    if (documents.length > 1) refuse('invalid', 'has to hold one YAML document');
    const { tester, checks, defaults } = parse(projectFile, documents[0] ?? {});
    const { use = [], criteria = [], ...fields } = defaults ?? {};
    const project = {
      name,
      tester: tester ?? false,
      checks: new Map(Object.entries(checks ?? {})),
      use,
      criteria,
      fields,
    };
    withErrorLocation('defaults', () => criteriaNamed(use, project));
    return project;
  });
}

/** Whether a path from git is that of a project file. */
export function isProjectFile(path: string): boolean {
  return PROJECT_FILES.includes(basename(path));
}

/** The project file in `folder`, if it has one. */
export function projectFileIn(folder: string): string | undefined {
  return onlyOne(PROJECT_FILES.map((name) => join(folder, name)).filter((path) => existsSync(path)));
}

/** The nearest folder that has the file, from `folder` up to the top level of its repository. */
export function findProjectFolder(folder: string = process.cwd()): string | undefined {
  if (projectFileIn(folder)) return folder;
  return existsSync(join(folder, '.git')) || dirname(folder) === folder
    ? undefined
    : findProjectFolder(dirname(folder));
}

export async function findProjectFile(): Promise<Project | undefined> {
  const folder = findProjectFolder();
  const path = folder && projectFileIn(folder);
  if (!path) return undefined;
  const name = relative('.', path);
  return parseProjectFile(decodeProjectFile(await readBytes(name), name), name);
}

/** The project file in a folder of the base commit, whose files `read` gives. Undefined if that folder has none. */
export async function projectFileInBase(
  folder: string,
  read: (path: string) => Promise<Buffer | null>,
): Promise<Project | undefined> {
  const found = new Map<string, Buffer>();
  for (const path of PROJECT_FILES.map((name) => join(folder, name))) {
    const bytes = await read(path);
    if (bytes) found.set(`${path} in the base commit`, bytes);
  }
  const name = onlyOne([...found.keys()]);
  const bytes = name && found.get(name);
  return bytes ? parseProjectFile(decodeProjectFile(bytes, name), name) : undefined;
}

function onlyOne([first, second]: string[]): string | undefined {
  if (second)
    refuse('invalid', `${first} and ${second} both exist, and a project has one such file. Merge them into one.`);
  return first;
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
