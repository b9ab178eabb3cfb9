// Lists and reads a workspace's files for whoever drafts criteria. What is read here may go to a model's maker.
import { dirname, join, normalize, relative } from 'node:path';
import type { InspectionOutput } from '../../core/contract/drafts.ts';
import type { Finding } from '../../core/task/criteria.ts';
import type { WorkspaceRef } from '../../core/task/workspace.ts';
import { storable } from '../../core/text.ts';
import { isFinding } from '../../criteria/define.ts';
import { dataFolderMatcher, mayHoldSecrets } from '../../criteria/workspace/data-folders.ts';
import { findFiles, pathMatcher, readStart, withFile } from '../../criteria/workspace/files.ts';
import { findRepository, git, splitAtNul } from '../../criteria/workspace/git.ts';
import { findFolder, isWithin, locate, type Roots, realpathIfPresent } from '../../criteria/workspace/workspace.ts';

export const READ_WORKSPACE_WORKFLOW = 'readWorkspace';

const MAX_LISTED = 500;
const MAX_READ_BYTES = 32 * 1024;

export type WorkspaceQuestion = WorkspaceRef & ({ glob: string } | { path: string });
export type WorkspaceAnswer = InspectionOutput<'list_files'> | InspectionOutput<'read_file'>;

export async function readWorkspace(
  roots: Roots,
  question: WorkspaceQuestion,
  signal: AbortSignal,
): Promise<WorkspaceAnswer | Finding> {
  const folder = await findFolder(roots, question);
  if (isFinding(folder)) return folder;
  const isPrivate = await privatePathMatcher(roots, folder);
  const shown = (await listFiles(folder, signal)).filter((path) => !isPrivate(path));
  if ('glob' in question) {
    const files = shown.filter(pathMatcher([question.glob]));
    return { files: files.slice(0, MAX_LISTED).map(storable), more: files.length > MAX_LISTED };
  }

  const real = await locate(folder, question.path);
  if (isFinding(real)) return real;
  // A link may lead from a file that is shown to one that is not.
  if (![normalize(question.path), relative(folder, real)].every((path) => shown.includes(path))) {
    return { status: 'fail', observed: 'it is no file, git ignores it, or it may hold secrets' };
  }
  return withFile(folder, question.path, async (file, { size }): Promise<WorkspaceAnswer | Finding> => {
    const text = await readStart(file, MAX_READ_BYTES);
    if (text.includes('\0')) return { status: 'fail', observed: 'it is not text' };
    return { text: storable(text), more: size > MAX_READ_BYTES };
  });
}

async function listFiles(folder: string, signal: AbortSignal): Promise<string[]> {
  if (!(await findRepository(folder))) return findFiles(folder, ['**'], signal);
  const paths = splitAtNul(await git(folder, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']));
  return [...new Set(paths)].sort();
}

/** Judges by the whole path, since the workspace itself may be inside a private folder. */
async function privatePathMatcher(
  { hiddenRoot, workspaceRoot }: Roots,
  folder: string,
): Promise<(path: string) => boolean> {
  const hidden = hiddenRoot && (await realpathIfPresent(hiddenRoot));
  const root = (await realpathIfPresent(workspaceRoot)) ?? workspaceRoot;
  const isInDataFolder = dataFolderMatcher(root);
  return (path) => {
    const whole = join(folder, path);
    return (
      mayHoldSecrets(relative(root, whole)) ||
      isInDataFolder(dirname(whole)) ||
      Boolean(hidden && isWithin(hidden, whole))
    );
  };
}
