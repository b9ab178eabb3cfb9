// Runs a task's criteria in this process, with no server, no Temporal and no ledger.
import { mkdir, symlink } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { TaskSpec } from '../../core/contract/requests.ts';
import type { Check, DryRun } from '../../core/contract/responses.ts';
import { checksWithout, runsInCheckout } from '../../core/task/commit.ts';
import {
  checksOutsideWorld,
  criterionName,
  type Finding,
  isGuard,
  needsBaseline,
  runsCommand,
} from '../../core/task/criteria.ts';
import { type CheckRequest, checkRequest, type StoredSnapshot, withOnly } from '../../core/task/messages.ts';
import { resultFieldsOf } from '../../core/task/placeholders.ts';
import { readResultFields } from '../../core/task/result-fields.ts';
import { newTask } from '../../core/task/task.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import { checkedLocationOf, verdictOf } from '../../core/task/verdict.ts';
import { type CheckContext, isFinding } from '../../criteria/define.ts';
import type { Sources } from '../../criteria/sql/sources.ts';
import { changesInWorkTree } from '../../criteria/workspace/changes.ts';
import { withCheckouts } from '../../criteria/workspace/checkouts.ts';
import { pathMatcher } from '../../criteria/workspace/files.ts';
import { git, splitAtNul } from '../../criteria/workspace/git.ts';
import { findWorkspaceRepository, locate } from '../../criteria/workspace/workspace.ts';
import { validateCommitTerms } from '../tasks/validation.ts';
import { type CommitOutcome, checkCommit } from './check-commit.ts';
import { inspectWorkspace } from './inspect.ts';
import { type Checker, createSequence, NO_DATABASES, type RoundCheck } from './run-checks.ts';

export interface LocalSetting extends Pick<Checker, 'criteria' | 'settings'> {
  sources?: Sources;
  signal: AbortSignal;
}

export interface LocalVerdict extends DryRun {
  /** Every check of the workspace passes at the base commit too. */
  passed_before_work: boolean;
}

/** What the task's checks of files and commands find in a fresh checkout of `commit`, in the order of those criteria. */
export async function measureLocally(setting: LocalSetting, spec: TaskSpec, commit: string): Promise<CommitOutcome> {
  const checker = checkerOf(setting);
  const request = {
    ...withOnly(requestOf(setting, spec), runsInCheckout),
    baseline: 'take' as const,
    base: { commit },
  };
  if (spec.commit) return checkCommit(checker, request, commit);

  const workspace = await findWorkspaceRepository(setting.settings, request);
  if (isFinding(workspace)) return workspace;
  return withCheckouts(workspace.top, async ({ add }) => {
    const checkout = await add(commit, { linksToOrigin: true });
    await linkNodeModules(workspace.top, checkout);
    const folder = await locate(checkout, workspace.prefix, 'folder');
    const changes = { base: commit, changed: [], hidesOutput: false };
    const { checks, run } = createSequence(checker, request, {
      workspace: async () => folder,
      beganAt: Date.now(),
      commit: changes,
    });
    await run(runsCommand);
    await run((criterion) => !runsCommand(criterion));
    return checks;
  });
}

/** Checks the workspace as it is or, with `commit: true`, its HEAD. The baseline is taken at the commit `base`. */
export async function verifyLocally(
  setting: LocalSetting,
  spec: TaskSpec,
  { base, result }: { base?: string | undefined; result?: string | undefined },
): Promise<LocalVerdict> {
  const checker = checkerOf(setting);
  const unmeasured = {
    ...requestOf(setting, spec),
    result: { text: result ?? null },
    base: base ? { commit: base } : undefined,
  };
  const { criteria } = unmeasured;
  const positions = criteria.flatMap((criterion, index) => (runsInCheckout(criterion) ? index : []));
  const inspection = await inspectWorkspace(setting.settings, unmeasured, setting.signal);
  const before = base && positions.length > 0 ? await measureLocally(setting, spec, base) : [];
  const measured = (index: number): RoundCheck | Finding | undefined =>
    isFinding(before) ? before : before[positions.indexOf(index)];
  const snapshotOf = (found: RoundCheck | Finding | undefined): StoredSnapshot | null =>
    found && 'packed' in found && found.packed ? { packed: found.packed } : null;
  const request = {
    ...unmeasured,
    baseline: criteria.map((_, index) => snapshotOf(measured(index))),
    began_at: inspection.at,
  };

  const { checks, run } = createSequence(checker, request, spec.commit ? {} : await changesSince(setting, request));
  const runsHere = (criterion: StoredCriterion): boolean => !(spec.commit && runsInCheckout(criterion));
  await run((criterion) => runsHere(criterion) && !runsCommand(criterion));
  await run((criterion) => runsHere(criterion) && runsCommand(criterion));
  if (spec.commit) {
    const result_fields = result === undefined ? undefined : readResultFields(result, resultFieldsOf(criteria));
    const part = { ...withOnly(request, runsInCheckout), result: { text: null }, result_fields };
    const found = inspection.obstacle ?? (await checkCommit(checker, part, inspection.git?.head as string));
    const affected = isFinding(found) && positions.length === 0 ? [0] : positions;
    for (const [index, check] of (isFinding(found) ? checksWithout(found, criteria, affected) : found).entries()) {
      checks[affected[index] as number] = check;
    }
  }
  if (criteria.some(runsCommand))
    await run((criterion, index) => runsHere(criterion) && isGuard(criterion) && checks[index]?.status === 'pass');

  const final = checks.map(({ stamp, ...check }, index): Check => {
    const criterion = criteria[index] as StoredCriterion;
    if (!needsBaseline(criterion) || request.baseline[index]) return check;
    return { ...check, status: 'error', observed: whyNoBaseline(criterion, measured(index)) };
  });
  const passed_before_work = criteria.every(
    (criterion, index) => !checksOutsideWorld(criterion) || measured(index)?.status === 'pass',
  );
  return {
    verdict: verdictOf(final),
    checks: final,
    ...checkedLocationOf(inspection),
    passed_before_work: passed_before_work && Boolean(base),
  };
}

function whyNoBaseline(criterion: StoredCriterion, atBase: Finding | undefined): string {
  if (!runsInCheckout(criterion)) return 'it compares with how things were before the work, and no commit records that';
  return atBase ? `no baseline: ${atBase.observed}` : 'it compares with a base commit; name one with --base';
}

function checkerOf({ criteria, settings, sources = NO_DATABASES.sources, signal }: LocalSetting): Checker {
  return {
    criteria,
    settings,
    databases: { ...NO_DATABASES, sources },
    stopping: signal,
    cancelled: signal,
    isLastTry: true,
  };
}

function requestOf({ criteria: registry }: LocalSetting, spec: TaskSpec): CheckRequest {
  const criteria = registry
    .parse(spec.criteria)
    .map((criterion, index) => ({ ...registry.withTraits(criterion), name: criterionName(criterion, index) }));
  validateCommitTerms({ ...spec, criteria });
  return checkRequest(newTask(spec.id ?? 'task', { ...spec, criteria }, Date.now()), { text: null });
}

/** The baseline is from another folder, so only git can tell which files are new. */
async function changesSince(setting: LocalSetting, request: CheckRequest): Promise<Partial<CheckContext>> {
  const workspace = request.base && (await findWorkspaceRepository(setting.settings, request));
  if (!request.base || !workspace || isFinding(workspace)) return {};
  const { commit: base } = request.base;
  const isReport = pathMatcher(request.reports);
  const changed = (await changesInWorkTree(workspace.top, base))
    .map(({ path }) => relative(`/${workspace.prefix}`, `/${path}`))
    .filter((path) => !isReport(path));
  return { commit: { base, changed, hidesOutput: false } };
}

/** A task without `commit: true` has no `setup`. Other languages keep their packages outside the project. */
async function linkNodeModules(top: string, checkout: string): Promise<void> {
  const ignored = splitAtNul(
    await git(top, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']),
  );
  // Git lists a folder with a slash at its end, and a symbolic link without. `basename` and `resolve` drop it.
  for (const path of ignored.filter((name) => basename(name) === 'node_modules')) {
    const link = resolve(checkout, path);
    await mkdir(dirname(link), { recursive: true });
    await symlink(join(top, path), link);
  }
}
