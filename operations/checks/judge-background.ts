// Gathers the patch and the cited lines for the judge. Its reasons reach the agent, so it gets only what the agent may read.

import type { Task } from '../../core/task/task.ts';
import type { CheckedLocation } from '../../core/task/verdict.ts';
import { hasFolder, workspaceRefOf } from '../../core/task/workspace.ts';
import { isFinding } from '../../criteria/define.ts';
import { background, citedText, MAX_CITED_LENGTH, patchEvidence, withheld } from '../../criteria/judge/background.ts';
import type { Evidence } from '../../criteria/judge/judge.ts';
import { citedLines } from '../../criteria/references/cited-lines.ts';
import { withCheckouts } from '../../criteria/workspace/checkouts.ts';
import { findRepository } from '../../criteria/workspace/git.ts';
import { findWorkspace, locate } from '../../criteria/workspace/workspace.ts';
import type { Queryable } from '../../store/database.ts';
import { type EvidenceKeeper, maskFor, readStoredEvidence } from './evidence.ts';

export type JudgedRoots = EvidenceKeeper['settings'];

/** What the round has found in the workspace. */
export type JudgedWork = Pick<CheckedLocation, 'folder_chosen_by_agent'> & {
  head: string | undefined;
  patch_id: string | undefined;
};

interface Submission {
  task: Task;
  work: JudgedWork;
  result: string;
  files: Evidence[];
}

export async function gatherBackground(
  db: Queryable,
  roots: JudgedRoots,
  { task, work, result, files }: Submission,
  signal: AbortSignal,
): Promise<Evidence[]> {
  const cited = await readCitedByResult(roots, task, result, work.head, signal);
  return [
    await readPatch(db, task.id, work),
    cited ? background('the lines that the result cites', cited) : undefined,
    ...files.map(({ label, cited }) => (cited ? background(`the lines that ${label} cites`, cited) : undefined)),
  ].filter((item) => item !== undefined);
}

/** The stored patch is masked already, and has no hidden file's content. */
async function readPatch(db: Queryable, taskId: string, work: JudgedWork): Promise<Evidence | undefined> {
  if (!work.patch_id) return undefined;
  // By naming a folder, an agent could otherwise have the judge quote any repository below the worker's root.
  if (work.folder_chosen_by_agent) return withheld('the patch', 'the agent chose the folder');
  const { patch } = (await readStoredEvidence(db, taskId, work.patch_id)) ?? {};
  return patch ? patchEvidence(patch) : withheld('the patch', 'it could not be stored');
}

/** A runner is never given the result, and the worker does not have a runner's files. */
async function readCitedByResult(
  roots: JudgedRoots,
  task: Task,
  result: string,
  head: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (task.runner || !hasFolder(task)) return undefined;
  const found = await findWorkspace(roots, workspaceRefOf(task));
  if (isFinding(found) || found.chosenByAgent) return undefined;
  const context = { hiddenRoot: roots.hiddenRoot, mask: maskFor(roots.permissions), signal };
  const read = async (workspace: () => ReturnType<typeof locate>): Promise<string | undefined> =>
    citedText(await citedLines(result, { ...context, workspace }), MAX_CITED_LENGTH);
  if (!task.commit) return read(async () => found.folder);

  const repository = await findRepository(found.folder);
  if (!repository || !head) return undefined;
  return withCheckouts(repository.top, ({ add }) =>
    read(async () => locate(await add(head), repository.prefix, 'folder')),
  );
}
