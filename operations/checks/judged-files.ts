import { fairShare } from '../../core/shortening.ts';
import type { CheckRequest } from '../../core/task/check-request.ts';
import type { Finding } from '../../core/task/criteria.ts';
import type { WorkspaceRef } from '../../core/task/workspace.ts';
import { isFinding } from '../../criteria/define.ts';
import { citedText, MAX_CITED_LENGTH } from '../../criteria/judge/background.ts';
import type { Evidence } from '../../criteria/judge/judge.ts';
import { citedLines } from '../../criteria/references/cited-lines.ts';
import { withCheckouts } from '../../criteria/workspace/checkouts.ts';
import { readStart, withFile } from '../../criteria/workspace/files.ts';
import { findFolder, findWorkspace, findWorkspaceRepository, locate } from '../../criteria/workspace/workspace.ts';
import { afterChecks } from './check-commit.ts';
import { maskFor } from './evidence.ts';
import type { Checker } from './run-checks.ts';

/** The total for all evidence files of one criterion. */
const MAX_EVIDENCE_BYTES = 128 * 1024;

type Reader = Pick<Checker, 'settings' | 'cancelled'>;

/** Reads the files that the judge is shown: those of `commit` if there is one, or else the workspace's. */
export async function readJudgedFiles(
  reader: Reader,
  workspace: WorkspaceRef,
  paths: string[],
  commit?: string,
): Promise<Evidence[] | Finding> {
  const read = (folder: string | Finding): Promise<Evidence[] | Finding> => readFiles(reader, workspace, folder, paths);
  if (!commit) return read(await findFolder(reader.settings, workspace));
  const repository = await findWorkspaceRepository(reader.settings, workspace);
  if (isFinding(repository)) return repository;
  return withCheckouts(repository.top, async ({ add }) =>
    read(await locate(await add(commit), repository.prefix, 'folder')),
  );
}

/** Reads them in a checkout in which the request's commands have run. Hidden files are not for the judge to quote. */
export function buildJudgedFiles(
  checker: Checker,
  request: CheckRequest,
  paths: string[],
  head: string,
): Promise<Evidence[] | Finding> {
  const commit = { setup: request.commit?.setup ?? null, hidden_files: null };
  return afterChecks(checker, { ...request, commit }, head, (folder) => readFiles(checker, request, folder, paths));
}

async function readFiles(
  reader: Reader,
  workspace: WorkspaceRef,
  folder: string | Finding,
  paths: string[],
): Promise<Evidence[] | Finding> {
  const sizes = await Promise.all(paths.map((path) => withFile(folder, path, async (_, { size }) => size)));
  const share = fairShare(
    sizes.filter((size) => typeof size === 'number'),
    MAX_EVIDENCE_BYTES,
  );
  const evidence: Evidence[] = [];
  for (const path of paths) {
    const item = await withFile(folder, path, async (file, { size }): Promise<Evidence> => {
      return { label: `the file ${path}`, text: await readStart(file, share), cut: size > share };
    });
    if (isFinding(item)) return { ...item, observed: `the evidence ${path}: ${item.observed}` };
    const cited = await readCited(
      reader,
      workspace,
      folder,
      { path, text: item.text },
      MAX_CITED_LENGTH / paths.length,
    );
    evidence.push({ ...item, cited });
  }
  return evidence;
}

/** The agent chooses what is cited, so nothing is read for it in a folder that it chose too. */
async function readCited(
  { settings, cancelled: signal }: Reader,
  workspace: WorkspaceRef,
  folder: string | Finding,
  { path, text }: { path: string; text: string },
  maxLength: number,
): Promise<string | undefined> {
  const found = await findWorkspace(settings, workspace);
  if (isFinding(found) || found.chosenByAgent) return undefined;
  const context = {
    workspace: async () => folder,
    hiddenRoot: settings.hiddenRoot,
    mask: maskFor(settings.permissions),
    signal,
  };
  return citedText(await citedLines(text, context, path), maxLength);
}
