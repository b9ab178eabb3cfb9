// Gathers the patch and the cited lines for the judge. Its reasons reach the agent, so it gets only what the agent may read.
import type { StoredEvidence } from '../../core/task/evidence.ts';
import type { Attempt } from '../../core/task/messages.ts';
import type { Task } from '../../core/task/task.ts';
import { hasFolder, workspaceRefOf } from '../../core/task/workspace.ts';
import { isFinding } from '../../criteria/define.ts';
import { background, citedText, MAX_CITED_LENGTH, patchEvidence, withheld } from '../../criteria/judge/background.ts';
import type { Evidence } from '../../criteria/judge/judge.ts';
import { citedLines } from '../../criteria/references/cited-lines.ts';
import { withCheckouts } from '../../criteria/workspace/checkouts.ts';
import { findRepository, resolveRevision } from '../../criteria/workspace/git.ts';
import { findWorkspace, locate } from '../../criteria/workspace/workspace.ts';
import { unpack } from '../../runtime/packing.ts';
import type { Queryable } from '../../store/database.ts';
import { findEvidence, listEvidenceOfOpenRound } from '../../store/evidence.ts';
import { type EvidenceKeeper, maskFor } from './evidence.ts';

export type JudgedRoots = EvidenceKeeper['settings'];

interface Submission {
  task: Task;
  attempt: Attempt;
  result: string;
  files: Evidence[];
}

export async function gatherBackground(
  db: Queryable,
  roots: JudgedRoots,
  { task, attempt, result, files }: Submission,
  signal: AbortSignal,
): Promise<Evidence[]> {
  const { patch, folder_chosen_by_agent } = (await findPatch(db, attempt)) ?? {};
  const cited = await readCitedByResult(roots, task, result, patch?.head, signal);
  return [
    // By naming a folder, an agent could otherwise have the judge quote any repository below the worker's root.
    patch && (folder_chosen_by_agent ? withheld('the patch', 'the agent chose the folder') : patchEvidence(patch)),
    cited ? background('the lines that the result cites', cited) : undefined,
    ...files.map(({ label, cited }) => (cited ? background(`the lines that ${label} cites`, cited) : undefined)),
  ].filter((item) => item !== undefined);
}

/** The patch that this round has stored. It is masked already, and has no hidden file's content. */
async function findPatch(db: Queryable, attempt: Attempt): Promise<StoredEvidence | undefined> {
  for (const id of await listEvidenceOfOpenRound(db, attempt)) {
    const packed = await findEvidence(db, attempt.task_id, id);
    // Evidence that lacks a piece cannot be unpacked.
    const stored = packed ? ((await unpack(packed).catch(() => undefined)) as StoredEvidence | undefined) : undefined;
    if (stored?.patch) return stored;
  }
  return undefined;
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
  // A task that changed nothing has no patch.
  const commit = repository && (head ?? (await resolveRevision(repository.top, 'HEAD', 'commit')));
  if (!repository || !commit) return undefined;
  return withCheckouts(repository.top, ({ add }) =>
    read(async () => locate(await add(commit), repository.prefix, 'folder')),
  );
}
