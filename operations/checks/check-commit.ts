// Runs a task's checks of files and commands in a fresh checkout.

import { readlink } from 'node:fs/promises';
import { delimiter, dirname, join, relative, resolve } from 'node:path';
import { escape as literally } from 'glob';
import { planCheckout } from '../../core/task/check-plan.ts';
import {
  baselineRequest,
  type CheckRequest,
  criteriaOf,
  type Item,
  takesBaseline,
} from '../../core/task/check-request.ts';
import { readsFiles } from '../../core/task/commit.ts';
import { shortId } from '../../core/task/commit-text.ts';
import { type Finding, isGuard, runsCommand } from '../../core/task/criteria.ts';
import {
  checksOf,
  followPlan,
  hasPassed,
  lacksSnapshot,
  type Reading,
  type Round,
  withSnapshots,
} from '../../core/task/round.ts';
import { hasError } from '../../core/task/verdict.ts';
import { isFinding, type SharedCheckout } from '../../criteria/define.ts';
import { changesBetween } from '../../criteria/workspace/changes.ts';
import { copyOver, findGap, withCheckouts } from '../../criteria/workspace/checkouts.ts';
import { listEntries } from '../../criteria/workspace/clone.ts';
import { type Repository, worktreesOf } from '../../criteria/workspace/git.ts';
import { findHiddenFiles } from '../../criteria/workspace/hidden-files.ts';
import { findWorkspaceRepository, isWithin, realpathIfPresent } from '../../criteria/workspace/workspace.ts';
import { pack } from '../../runtime/packing.ts';
import { type Measured, offerBaseline, shareBaseline } from './baseline-cache.ts';
import { findUsersFiles } from './inspect.ts';
import {
  acceptanceOf,
  blameForSetup,
  type CommitRound,
  cacheFor,
  checkOutBase,
  type OpenRound,
  runSetup,
  untouched,
  workspaceIn,
} from './round-checkouts.ts';
import { type Checker, runChecks } from './run-checks.ts';

/** A checkout in which the checks have run. */
interface Checked extends Measured {
  workspace: string;
  /** The baseline of this commit, from the runs of commands that the checks have made. */
  asBaseline(): Promise<Measured | Finding>;
}

/** These read nothing of a checkout but the commit's own files and the reports. */
const BLIND_TO_PACKAGES = ['command', 'junit', 'proof', 'settings_unchanged', 'files_changed'];
const NOT_A_BASELINE: Finding = { status: 'error', observed: 'the runs of this round cannot stand in for a baseline' };

/** Gives the readings, or why no check could run. At the baseline, `head` is the base commit. */
export async function checkCommit(checker: Checker, request: CheckRequest, head: string): Promise<Reading[] | Finding> {
  const round = await openRound(checker, request, head);
  if (isFinding(round)) return round;
  if (takesBaseline(request)) return takeBaseline(round, head);
  if (!request.base?.lacks_baseline) return checkAndShare(round);

  const atBase = await takeBaseline(round, round.base);
  const noBaseline = ({ observed, evidence }: Finding): Finding => ({
    status: 'error',
    observed: `no baseline at ${shortId(round.base)}: ${observed}`,
    evidence,
  });
  if (isFinding(atBase)) return noBaseline(atBase);
  const items = withSnapshots(request.items, atBase);
  const broken = atBase.find((reading, index) => lacksSnapshot({ ...(items[index] as Item), ...reading }));
  if (broken) return noBaseline({ ...broken.check, observed: `${broken.check.name}: ${broken.check.observed}` });
  const found = await checkAndShare({ ...round, request: { ...request, items } });
  return isFinding(found)
    ? found
    : found.map((reading, index) => ({ ...reading, passed_at_base: hasPassed(atBase[index]) ?? undefined }));
}

/** Calls `use` before the checkout is removed. */
export async function afterChecks<Result>(
  checker: Checker,
  request: CheckRequest,
  head: string,
  use: (workspace: string, readings: Reading[]) => Promise<Result>,
): Promise<Result | Finding> {
  const round = await openRound(checker, request, head);
  return isFinding(round)
    ? round
    : inCheckouts({ ...round, isForCommands: false }, ({ workspace, readings }) => use(workspace, readings));
}

async function openRound(checker: Checker, request: CheckRequest, head: string): Promise<OpenRound | Finding> {
  const { settings, cancelled } = checker;
  const repository = await findWorkspaceRepository(settings, request);
  if (isFinding(repository)) return repository;
  const name = request.commit?.hidden_files;
  const hidden = name ? await findHiddenFiles(settings, name, cancelled) : undefined;
  if (isFinding(hidden)) return hidden;

  const commandEnv = await withoutProjectPaths(settings.permissions.commandEnv, repository);
  const isolated = { ...checker, settings: { ...settings, permissions: { ...settings.permissions, commandEnv } } };
  const isForCommands = criteriaOf(request.items).every(({ type }) => BLIND_TO_PACKAGES.includes(type));
  const base = request.base?.commit ?? head;
  return { ...repository, checker: isolated, request, head, base, hidden, isForCommands };
}

function takeBaseline(round: OpenRound, commit: string): Promise<Reading[] | Finding> {
  const atCommit = { ...round, request: baselineRequest(round.request, commit), head: commit, base: commit };
  return shareBaseline(atCommit, () => inCheckouts(atCommit, async (checked) => checked));
}

/** A commit that is checked may be the base of the next task, or of the next commit in a history. */
function checkAndShare(round: OpenRound): Promise<Reading[] | Finding> {
  const { purpose, items } = round.request;
  return inCheckouts(round, async ({ readings, asBaseline }) => {
    // A check of a file would now see what the commands after it have written.
    const lastCommand = items.findLastIndex(({ criterion }) => runsCommand(criterion));
    const isRepeatable = !criteriaOf(items.slice(0, lastCommand + 1)).some(readsFiles);
    if (isRepeatable && (purpose === 'verdict' || purpose === 'dry run')) await offerBaseline(round, asBaseline);
    return readings;
  });
}

function inCheckouts<Result>(round: OpenRound, use: (checked: Checked) => Promise<Result>): Promise<Result | Finding> {
  return withCheckouts(round.top, async (checkouts) => {
    const checked = await checkInCheckout({ ...round, checkouts, once: memo() });
    return isFinding(checked) ? checked : use(checked);
  });
}

function memo(): SharedCheckout['once'] {
  const made = new Map<string, unknown>();
  return <Result>(key: string, make: () => Result): Result => {
    if (!made.has(key)) made.set(key, make());
    return made.get(key) as Result;
  };
}

async function checkInCheckout(round: CommitRound): Promise<Checked | Finding> {
  const { checker, request, top, prefix, head, base, hidden } = round;
  const checkout = await round.checkouts.add(head);
  const isUsers = await findUsersFiles({ top: checkout, prefix }, request.base, checker.cancelled);
  const changed = (await changesBetween(top, base, head)).flatMap(({ path }) => (isUsers.has(path) ? [] : path));
  const gap = findGap(checkout, head, changed);
  if (gap) return gap;
  const unusable = await findUnusable(round, checkout, changed);
  if (unusable) return { status: head === base ? 'error' : 'fail', observed: unusable };
  const workspace = await workspaceIn(round, checkout, head);
  if (isFinding(workspace)) return workspace;

  const inWorkspace = changed.map((path) => relative(`/${prefix}`, `/${path}`));
  const beganAt = Date.now();
  let [hasFailedCommand, mayHaveSwappedFiles] = [false, false];
  const watch: SharedCheckout['watch'] = async (folder, run) => {
    const ending = await run();
    if (folder === workspace && (isFinding(ending) || ending.exitCode !== 0)) hasFailedCommand = true;
    return ending;
  };
  const check = (items: Item[], terms: CommitRound, watch: SharedCheckout['watch']): Promise<Reading[]> =>
    runChecks(
      checker,
      { ...terms.request, items },
      {
        workspace: async () => workspace,
        beganAt,
        cache: cacheFor(round, head),
        reports: [...request.reports, ...(hidden?.paths.map((path) => literally(path)) ?? [])],
        commit: { base: terms.base, changed: terms.base === head ? [] : inWorkspace, hidesOutput: Boolean(hidden) },
        checkOutBase: (paths) => checkOutBase(terms, paths),
        checkout: {
          watch,
          criteria: criteriaOf(request.items),
          hidden: hidden?.paths ?? [],
          once: round.once,
          acceptance: acceptanceOf(round),
          untouched(commit) {
            mayHaveSwappedFiles = true;
            return untouched(round, terms[commit]);
          },
          turn: turnOf(request.items, items[0] as Item),
        },
      },
    );
  const measured = ({ checked }: Round): Measured => ({
    readings: checked.map((item) => toReading(round, item)),
    hasFailedCommand,
  });

  const found = await followPlan(planCheckout(request), {
    check: (items) => check(items, round, watch),
    async 'set up'() {
      const setUp = await runSetup(round, workspace, head);
      if (setUp.status !== 'pass') return blameForSetup(round, setUp);
      if (hidden) await copyOver(hidden.folder, workspace, hidden.paths);
      return [];
    },
  });

  async function asBaseline(): Promise<Measured | Finding> {
    if (hasError(checksOf(found.checked))) return NOT_A_BASELINE;
    const terms = { ...round, request: baselineRequest(request, head), base: head };
    let obstacle: Finding | undefined;
    const again = await followPlan(planCheckout(terms.request), {
      check: (items) => check(items, terms, async () => (obstacle = NOT_A_BASELINE)),
      'set up': async () => [],
    });
    // A guard's snapshot would take the test files that a check has swapped for files that the commands write.
    const noSnapshot = await pack(null);
    const guardsFiles = again.checked.some(({ criterion, packed }) => isGuard(criterion) && packed !== noSnapshot);
    return obstacle ?? (mayHaveSwappedFiles && guardsFiles ? NOT_A_BASELINE : measured(again));
  }
  return found.obstacle ?? { ...measured(found), workspace, asBaseline };
}

/** Counts the changes of command up to this item. `git diff --exit-code` finds other files after each generator. */
function turnOf(items: Item[], { position }: Item): number {
  const commands = criteriaOf(items.filter((item) => item.position <= position))
    .filter(runsCommand)
    .map(({ run, cwd, shell }) => JSON.stringify([run, cwd, shell]));
  return commands.filter((command, index) => command !== commands[index - 1]).length;
}

function toReading({ request, checker }: OpenRound, { position, check, packed, warning, evidence }: Reading): Reading {
  const setUpUnconfined = request.commit?.setup && !checker.settings.permissions.sandbox;
  return { position, check: setUpUnconfined ? { ...check, unsandboxed: true } : check, packed, warning, evidence };
}

/** Why a checkout has more than the commit in it. */
async function findUnusable(
  { top, head }: CommitRound,
  checkout: string,
  changed: string[],
): Promise<string | undefined> {
  const isChanged = new Set(changed);
  for (const { path } of (await listEntries(top, head, 'link')).filter((link) => isChanged.has(link.path))) {
    const link = join(checkout, path);
    const target = (await realpathIfPresent(link)) ?? resolve(dirname(link), await readlink(link));
    if (!isWithin(checkout, target)) return `a link that leads out of the repository (${path}); commit the file itself`;
  }
  return undefined;
}

/** A worker that was started in the project may have its node_modules or its virtual environment on the path. */
export async function withoutProjectPaths(
  env: Record<string, string> | null,
  { top }: Repository,
): Promise<Record<string, string> | null> {
  if (!env) return null;
  const { tops } = await worktreesOf(top);
  const isInProject = (path: string): boolean => [top, ...tops].some((folder) => isWithin(folder, resolve('/', path)));
  const { VIRTUAL_ENV, PATH = '', ...rest } = env;
  return {
    ...rest,
    PATH: PATH.split(delimiter)
      .filter((path) => !isInProject(path))
      .join(delimiter),
    ...(VIRTUAL_ENV && !isInProject(VIRTUAL_ENV) && { VIRTUAL_ENV }),
  };
}
