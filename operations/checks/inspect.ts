// What a round records about its folder and its repository, before any check runs.
import { join, relative } from 'node:path';
import type { GitState } from '../../core/contract/git.ts';
import { type CheckRequest, takesBaseline } from '../../core/task/check-request.ts';
import { type Base, NO_COMMIT } from '../../core/task/commit.ts';
import { shortId } from '../../core/task/commit-text.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { type CheckedLocation, checkedLocationOf } from '../../core/task/verdict.ts';
import type { WorkspaceRef } from '../../core/task/workspace.ts';
import { count, listSome } from '../../core/text.ts';
import { isFinding } from '../../criteria/define.ts';
import {
  changesBetween,
  changesInWorkTree,
  fingerprintsOf,
  summarize,
  unchangedSince,
} from '../../criteria/workspace/changes.ts';
import { hasWorkOf } from '../../criteria/workspace/dependencies.ts';
import { pathMatcher } from '../../criteria/workspace/files.ts';
import { contains, findRepository, gitStateOf, resolveRevision } from '../../criteria/workspace/git.ts';
import { digestOfHiddenFiles, findHiddenFiles } from '../../criteria/workspace/hidden-files.ts';
import type { PatchRequest } from '../../criteria/workspace/patch.ts';
import { findFolder, findWorkspace, type Roots } from '../../criteria/workspace/workspace.ts';

/** Their fingerprints are kept in the task's row. */
const MAX_UNCOMMITTED_AT_CLAIM = 500;

export type InspectionRequest = WorkspaceRef &
  Pick<CheckRequest, 'purpose' | 'commit' | 'base' | 'starts_from' | 'reports'>;

export interface Inspection extends CheckedLocation {
  /** Why this worker may not read the folder. */
  refusal: string | null;
  /** The folder does not exist. */
  missing?: boolean;
  /** The time of the inspection, by the clock of the machine that has the files. */
  at?: number;
  /** At the baseline, in a repository that has a commit. */
  base?: Base | undefined;
  warnings?: string[];
  /** With `commit: true`: the commit to check out, or why there is none that can be checked as the agent's work. */
  commit: string | Finding;
  hidden_digest?: string | undefined;
  /** What to compare, if the round keeps a patch. */
  patch?: PatchRequest;
}

export async function inspectWorkspace(
  roots: Roots,
  request: InspectionRequest,
  signal: AbortSignal,
): Promise<Inspection> {
  const found = await findWorkspace(roots, request);
  const at = Date.now();
  if (isFinding(found)) {
    const missing = found.status === 'fail';
    return { ...checkedLocationOf({}), refusal: missing ? null : found.observed, missing, at, commit: found };
  }
  const { folder, chosenByAgent } = found;
  const git = await gitStateOf(folder);
  const inspection = { git, folder, folder_chosen_by_agent: chosenByAgent, refusal: null, at, commit: NO_COMMIT };
  const needsRepository = request.commit || request.base || takesBaseline(request);
  const top = needsRepository && git?.head && (await findRepository(folder))?.top;
  if (!top || !git?.head) {
    const observed = `"commit: true" needs a git repository that has a commit, and ${folder} is in none`;
    return { ...inspection, commit: { status: 'error', observed } };
  }
  const repository = { top, folder, git: { ...git, head: git.head }, signal };
  if (takesBaseline(request)) return { ...inspection, ...(await findBase(repository, request)) };
  // Work that is uncommitted by the time of a look is not this task's.
  if (request.purpose === 'look') return { ...inspection, commit: git.head };
  if (request.commit) return { ...inspection, ...(await inspectCommit(roots, repository, request)) };

  // No verdict depends on this record, so a base commit that is gone must not stop the checks.
  const base = (request.base as Base).commit;
  const files = await changesInWorkTree(top, base).catch(() => null);
  if (!files) return inspection;
  // The repository may reach beyond the worker's root, and the patch must not.
  const readable = await findFolder(roots, {
    runner: null,
    workspace: top,
    workspace_from_claim: false,
    worktree: null,
  });
  const workTree = isFinding(readable) ? folder : readable;
  const patch = { top, folder, base, head: git.head, changed: files, workTree, reports: request.reports };
  return { ...inspection, git: { ...git, diff: summarize(base, files) }, patch };
}

interface Inspected {
  top: string;
  folder: string;
  git: GitState & { head: string };
  signal: AbortSignal;
}

/** The base is HEAD or, with `commit: true`, a dependency's commit that HEAD can be fast-forwarded to. */
async function findBase(
  { top, git: { head }, signal }: Inspected,
  request: InspectionRequest,
): Promise<Pick<Inspection, 'base' | 'warnings' | 'commit'>> {
  const base: Base = { commit: head };
  const warnings: string[] = [];
  for (const dependency of request.starts_from ?? []) {
    const { task_id, commit } = dependency;
    // It was verified in another repository.
    if (!(await resolveRevision(top, commit, 'commit'))) continue;
    base.starts_from = [...(base.starts_from ?? []), dependency];
    if (request.commit && (await contains(top, commit, base.commit))) base.commit = commit;
    else if (!(await contains(top, base.commit, commit)) && !(await hasWorkOf(top, base.commit, commit))) {
      const lack = `${task_id} was verified at ${shortId(commit)}, whose changes the base commit does not have`;
      // Merged after the claim, those changes would be judged as this task's.
      if (request.commit)
        return { commit: { status: 'error', observed: `${lack}. First run: git merge ${shortId(commit)}` } };
      warnings.push(lack);
    }
  }
  if (!request.commit) return { base, warnings, commit: base.commit };

  const paths = (await changesInWorkTree(top, head)).map(({ path }) => path);
  if (paths.length > MAX_UNCOMMITTED_AT_CLAIM) {
    const observed = `${paths.length} files are uncommitted (${listSome(paths)}); commit or ignore them`;
    return { commit: { status: 'error', observed } };
  }
  if (paths.length > 0) warnings.push(`${listSome(paths)}: uncommitted at the claim, so the checks do not see that`);
  const uncommitted = await fingerprintsOf(top, paths, signal);
  return { base: { ...base, uncommitted }, warnings, commit: base.commit };
}

async function inspectCommit(
  roots: Roots,
  { top, folder, git, signal }: Inspected,
  { commit: terms, base = { commit: git.head }, reports }: InspectionRequest,
): Promise<Pick<Inspection, 'git' | 'commit' | 'hidden_digest' | 'patch'>> {
  const { head } = git;
  const changed = await changesBetween(top, base.commit, head);
  const patch = { top, folder, base: base.commit, head, changed, reports };
  const diff = summarize(base.commit, changed);
  const state = { ...git, diff, tree: (await resolveRevision(top, head, 'tree')) ?? undefined };
  const failure = (observed: string): Pick<Inspection, 'git' | 'commit' | 'patch'> => ({
    git: state,
    patch,
    commit: { status: 'fail', observed },
  });

  const [asBefore, isReport] = [await unchangedSince(top, base.uncommitted ?? [], signal), pathMatcher(reports)];
  const uncommitted = (await changesInWorkTree(top, head))
    .map(({ path }) => path)
    .filter((path) => !asBefore.has(path) && !isReport(relative(folder, join(top, path))));
  if (uncommitted.length > 0) {
    const files = `${count(uncommitted.length, 'file')} (${listSome(uncommitted, 5)})`;
    return failure(`work that is not committed, in ${files}. Only the commit is checked: commit that, or remove it`);
  }
  const dependency = base.starts_from?.find(({ commit }) => commit === base.commit);
  if (dependency && !(await contains(top, head, base.commit))) {
    return failure(`a commit without the work of ${dependency.task_id}. Run: git merge ${shortId(base.commit)}`);
  }
  const hidden = terms?.hidden_files ? await findHiddenFiles(roots, terms.hidden_files, signal) : undefined;
  if (isFinding(hidden)) return { git: state, patch, commit: hidden };
  return {
    git: { ...state, fresh_checkout: true },
    patch,
    commit: head,
    hidden_digest: hidden && (await digestOfHiddenFiles(hidden, signal)),
  };
}
