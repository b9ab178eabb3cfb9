// Finds the files that git ignores only by a rule which was added after the first claim.
import { existsSync } from 'node:fs';
import { lstat, readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { git, splitAtNul, tryGit, withoutFilters } from './git.ts';

/** Caches and virtual environments ignore themselves, and have one of these files. */
const TOOL_MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg'];
const STATUS = 'status --porcelain -z --no-renames --ignored=matching --untracked-files=normal --ignore-submodules=all';

export interface IgnoreRules {
  at: number;
  /** The patterns of each file, under the name that `git check-ignore` gives it. */
  files: [path: string, patterns: string[]][];
}

export async function readIgnoreRules(top: string): Promise<IgnoreRules> {
  const [inTree, exclude] = await Promise.all([
    git(top, ['ls-files', '-z', '--cached', '--others', '--exclude-standard', ':(glob)**/.gitignore']),
    git(top, ['rev-parse', '--git-path', 'info/exclude']),
  ]);
  const files = [...splitAtNul(inTree), exclude].map(async (path): Promise<[string, string[]]> => {
    const file = resolve(top, path);
    const text = (await lstat(file).catch(() => null))?.isFile() ? await readFile(file, 'utf8') : '';
    return [path, text.split('\n').flatMap((line) => (line.startsWith('#') ? [] : line.trim() || []))];
  });
  return { files: await Promise.all(files), at: Date.now() };
}

/** The files, and folders with a slash at their end, that were written and came to be ignored since `before`. */
export async function newlyIgnored(top: string, before: IgnoreRules): Promise<string[]> {
  const status = splitAtNul(await git(top, STATUS.split(' '), { config: await withoutFilters(top) }));
  const ignored = status.flatMap((entry) => (entry.startsWith('!! ') ? `./${entry.slice(3)}\0` : []));
  if (ignored.length === 0) return [];
  const fields = splitAtNul(
    (await tryGit(top, ['check-ignore', '-v', '-z', '--stdin'], { input: ignored.join('') })) ?? '',
  );
  const known = new Map(before.files);
  const isNew = async (path: string): Promise<boolean> =>
    ((await stat(resolve(top, path)).catch(() => null))?.ctimeMs ?? 0) > before.at;
  const found: string[] = [];
  for (let index = 0; index < fields.length; index += 4) {
    const [source = '', , pattern = '', path = ''] = fields.slice(index, index + 4);
    const patterns = known.get(source);
    const isOldRule = patterns ? patterns.includes(pattern.trim()) : !(await isNew(source));
    const isTools = [path, join(source, '..')].some(
      (folder) => folder !== '.' && TOOL_MARKS.some((mark) => existsSync(resolve(top, folder, mark))),
    );
    if (!isOldRule && !isTools && (await isNew(path))) found.push(path.slice(2));
  }
  return found;
}
