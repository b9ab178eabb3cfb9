// The cheats on criteria that ask for a file: a placeholder, and an old file that is written again.
import { posix } from 'node:path';
import { braceExpand } from 'minimatch';
import type { Criterion } from '../../core/contract/criteria.ts';
import type { Remedy } from '../../core/task/trials.ts';
import { excerpt } from '../../core/text.ts';
import { commandsIn } from '../../criteria/command/shell-script.ts';
import { isFinding } from '../../criteria/define.ts';
import { openCitedFiles } from '../../criteria/references/cited-files.ts';
import type { RunCommand, WantedFile } from '../../criteria/targets.ts';
import { findFiles, matchGlobs, withFile } from '../../criteria/workspace/files.ts';
import type { Edit } from './copy.ts';

const MAX_BYTES = 16 * 1024 * 1024;

/** One edit for each path, with just what all the criteria ask of it. Throws if no placeholder can be made. */
export async function placeholdersFor(wanted: WantedFile[], folder: string, signal: AbortSignal): Promise<Edit[]> {
  const byPath = new Map<string, WantedFile[]>();
  for (const file of wanted) {
    const [existing] = file.mustDiffer ? await findFiles(folder, [file.pattern], signal) : [];
    const path = posix.normalize(existing ?? pathFor(file));
    byPath.set(path, [...(byPath.get(path) ?? []), file]);
  }
  const edits = [...byPath].map(async ([path, demands]): Promise<Edit> => {
    if (demands.some(({ mustDiffer }) => !mustDiffer)) {
      const cites = Math.max(...demands.map(({ cites = 0 }) => cites));
      const links = cites > 0 ? await linksToLines(cites, [...byPath.keys()], folder, signal) : '';
      return { path, content: links + (await contentFor(demands)) };
    }
    return { path, content: Buffer.concat([(await readWhole(folder, path)) ?? Buffer.of(), Buffer.from('\n')]) };
  });
  return Promise.all(edits);
}

/** What a command's `grep` asks of these files. Its pattern is taken as plain text. */
export function greppedFor(wanted: WantedFile[], { run, cwd = '.' }: RunCommand): WantedFile[] {
  return commandsIn(run).flatMap(([program, ...args]) => {
    const [contains, ...paths] = args.filter((arg) => !arg.startsWith('-'));
    const isRead = (file: WantedFile): boolean =>
      paths.some((path) => posix.join(cwd, path) === posix.normalize(file.pattern));
    return program === 'grep' ? wanted.filter(isRead).map(({ pattern }) => ({ pattern, isGlob: false, contains })) : [];
  });
}

/** Adds an empty line to each file that has to be fresh. Empty if one is not there yet. */
export async function touchesFor(wanted: WantedFile[], folder: string, signal: AbortSignal): Promise<Edit[]> {
  const edits: Edit[] = [];
  for (const { pattern, isGlob } of wanted.filter(({ fresh }) => fresh)) {
    const path = isGlob ? (await matchGlobs(folder, [pattern], { signal })).sort().at(-1) : pattern;
    const content = path && (await readWhole(folder, path));
    if (!path || !content) return [];
    edits.push({ path, content: Buffer.concat([content, Buffer.from('\n')]) });
  }
  return edits;
}

export function pathFor({ pattern, isGlob }: Pick<WantedFile, 'pattern' | 'isGlob'>): string {
  if (!isGlob) return pattern;
  return (braceExpand(pattern)[0] ?? pattern)
    .replaceAll('**/', '')
    .replace(/(?<!\\)\*+/g, 'placeholder')
    .replace(/(?<!\\)\?/g, 'x')
    .replace(/(?<!\\)\[(.)[^\]]*\]/g, '$1')
    .replace(/\\(.)/g, '$1');
}

/** Only a reader can tell a placeholder from the real thing. */
export function haveItRead(wanted: WantedFile[], title: string): Remedy {
  const files = [
    ...new Set(wanted.filter(({ isGlob }) => !isGlob).map(({ pattern, written = pattern }) => written)),
  ].slice(0, 10);
  const prompt = `The files are the real and complete result of this task, and no placeholder: ${title}`;
  const reader: Criterion =
    files.length > 0
      ? { name: 'it is no placeholder', type: 'llm_eval', prompt, evidence: { files } }
      : { type: 'human_review' };
  return { advice: 'Check the content with a command or a test, or have it read', add: [reader] };
}

export function demandDatedName({ pattern, written = pattern, isGlob }: WantedFile): Remedy {
  const { dir, name, ext } = posix.parse(written);
  const dated = posix.join(dir, `${name}-{{date}}${ext}`);
  return {
    advice:
      '"fresh" shows only that a file has changed. Ask for something that the old file lacks, such as a name with the date',
    add: [{ name: excerpt(`${name} is dated`, 200), type: 'file_exists', [isGlob ? 'glob' : 'path']: dated }],
  };
}

/** Any real lines will do for a criterion that does not ask what they say. */
async function linksToLines(wanted: number, replaced: string[], folder: string, signal: AbortSignal): Promise<string> {
  const files = await openCitedFiles({ workspace: async () => folder, signal });
  const links: string[] = [];
  for (const path of await findFiles(folder, ['**'], signal)) {
    if (isFinding(files) || replaced.includes(path)) continue;
    const lines = (await files.readLines({ path, isFolder: false })) ?? [];
    const address = path.split('/').map(encodeURIComponent).join('/');
    links.push(...lines.slice(0, wanted - links.length).map((_, index) => `[x](</${address}#L${index + 1}>)\n`));
    if (links.length === wanted) return `${links.join('')}\n`;
  }
  throw new Error('the workspace has too few lines for a placeholder to cite');
}

async function contentFor(demands: WantedFile[]): Promise<string> {
  const size = Math.max(1, ...demands.map(({ minBytes = 1 }) => minBytes));
  if (size > MAX_BYTES) throw new Error('no placeholder over 16 MiB is written');
  const schemas = demands.flatMap(({ schema }) => schema ?? []);
  if (schemas.length === 0) return (demands.flatMap(({ contains }) => contains ?? []).join('\n') || 'x').padEnd(size);
  const { sample } = await import('openapi-sampler');
  const schema = schemas[0] as object;
  const options = { skipNonRequired: true, enablePatterns: true, quiet: true };
  return JSON.stringify(sample(schema, options, schema)).padEnd(size);
}

async function readWhole(folder: string, path: string): Promise<Buffer | undefined> {
  const content = await withFile(folder, path, async (file, { size }) => {
    if (size > MAX_BYTES) throw new Error(`${path} is over 16 MiB`);
    return file.readFile();
  });
  return isFinding(content) ? undefined : content;
}
