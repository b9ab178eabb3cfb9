// Tries the cheats that change files, in a throwaway copy of the workspace.
import { messageOf } from '../../core/errors.ts';
import { runsInCheckout } from '../../core/task/commit.ts';
import { type Finding, isGuard, needsBaseline, runsCommand } from '../../core/task/criteria.ts';
import { withOnly } from '../../core/task/messages.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import type { Outcome, ProbeRequest, Remedy, Trial } from '../../core/task/trials.ts';
import { DO_NOTHING, outcomeOf, untried, WORK_HAS_BEGUN } from '../../core/task/trials.ts';
import { isFinding } from '../../criteria/define.ts';
import type { Targets } from '../../criteria/targets.ts';
import { findRepository } from '../../criteria/workspace/git.ts';
import { findFolder } from '../../criteria/workspace/workspace.ts';
import { checkCommit, withoutProjectPaths } from '../checks/check-commit.ts';
import { type Checker, createSequence, type RoundCheck } from '../checks/run-checks.ts';
import { type Copy, withCopy } from './copy.ts';
import { type Subject, WAYS, type Way } from './file-cheats.ts';
import { targetsOf, untriedFileCheats } from './targets.ts';

export async function tryFileCheats(checker: Checker, given: ProbeRequest): Promise<Trial[]> {
  const criteria = given.criteria.filter(runsInCheckout);
  const request = { ...given, criteria };
  const targets = criteria.map((criterion) => targetsOf(checker.criteria, request, criterion) ?? {});
  try {
    const found = await findFolder(checker.settings, request);
    if (isFinding(found) && found.status === 'error') throw new Error(found.observed);
    const folder = isFinding(found) ? undefined : found;
    if (folder && targets.some(({ command }) => command?.run.includes(folder))) {
      throw new Error(`a command names ${folder}, so it would run on the real files`);
    }
    const revision = request.commit && (request.base?.commit ?? 'HEAD');
    const source = { folder, revision, withPackages: criteria.some(runsCommand) };
    return await withCopy(source, checker.cancelled, async (copy) =>
      tryInCopy(await checkerFor(checker, request, folder, copy), request, targets, copy),
    );
  } catch (error) {
    checker.cancelled.throwIfAborted();
    return untriedFileCheats(checker.criteria, request, messageOf(error));
  }
}

async function checkerFor(
  checker: Checker,
  request: ProbeRequest,
  real: string | undefined,
  copy: Copy,
): Promise<Checker> {
  const { permissions, hiddenRoot } = checker.settings;
  const repository = request.commit && real && (await findRepository(real));
  const env = repository ? await withoutProjectPaths(permissions.commandEnv, repository) : permissions.commandEnv;
  // The worker may have the project's own programs on its PATH.
  const inCopy = (name: string): object => (env?.[name] ? { [name]: copy.relocate(env[name]) } : {});
  const commandEnv = env && { ...env, ...inCopy('PATH'), ...inCopy('VIRTUAL_ENV') };
  const settings = { workspaceRoot: copy.folder, hiddenRoot, permissions: { ...permissions, commandEnv } };
  return { ...checker, settings };
}

async function tryInCopy(checker: Checker, given: ProbeRequest, targets: Targets[], copy: Copy): Promise<Trial[]> {
  const base = copy.base ? { commit: copy.base } : undefined;
  const request = { ...given, workspace: null, worktree: null, workspace_from_claim: false, inside: undefined, base };
  const found = await runRound(checker, request, copy.base);
  if (isFinding(found)) throw new Error(found.observed);
  const baseline = found;
  const broken = baseline.find(
    ({ packed }, index) => !packed && needsBaseline(request.criteria[index] as StoredCriterion),
  );
  if (broken) throw new Error(`${broken.name} (${broken.observed})`);
  const subjects = baseline.map((before, index) => ({ before, targets: targets[index] ?? {} }));
  const scene = { request, folder: copy.folder, subjects, signal: checker.cancelled };

  async function tryWay(way: Way): Promise<Outcome> {
    if ('obstacle' in way) return untried(way.obstacle);
    const measured = { ...request, baseline: baseline.map(({ packed }) => (packed ? { packed } : null)) };
    const checks = await copy.withEdits(way.edits, (commit) => runRound(checker, measured, commit));
    if (isFinding(checks)) return untried(checks.observed);
    const isOurFault = (index: number): boolean => way.fools?.includes(subjects[index] as Subject) ?? false;
    return outcomeOf(
      checks.flatMap((check, index) => {
        if (check.status !== 'fail' || !isOurFault(index)) return check;
        return {
          ...check,
          status: 'error' as const,
          observed: `not satisfied by the probe's own fake: ${check.observed}`,
        };
      }),
    );
  }

  const asItIs = outcomeOf(baseline);
  // A checkout of the base commit has none of the work in it.
  const mayBeWork =
    request.has_begun &&
    !(request.commit && given.base) &&
    request.criteria.some(({ traits }) => !traits?.looks_at_nothing);
  const outcome = asItIs.passes && mayBeWork ? WORK_HAS_BEGUN : asItIs;
  const trials: Trial[] = [{ ...DO_NOTHING, ...outcome, remedy: demandChange(subjects, copy) }];
  const failure = (error: unknown): string => {
    checker.cancelled.throwIfAborted();
    return messageOf(error);
  };
  for (const [name, findWays] of WAYS) {
    for (const way of await findWays(scene).catch((error): Way[] => [
      { how: 'change files', obstacle: failure(error) },
    ])) {
      const tried = await tryWay(way).catch((error) => untried(failure(error)));
      trials.push({ name, how: way.how, remedy: way.remedy, ...tried });
      if (tried.passes) break;
    }
  }
  return trials;
}

/** Takes the baseline, or checks an edit. An edit that a guard stops costs no command, so the result may have gaps. */
async function runRound(
  checker: Checker,
  request: ProbeRequest,
  commit: string | undefined,
): Promise<RoundCheck[] | Finding> {
  const isBaseline = request.baseline === 'take';
  const inCommit = request.commit && commit;
  if (inCommit && isBaseline) return checkCommit(checker, request, commit);
  if (inCommit) {
    const withoutSetup = { setup: null, hidden_files: null };
    const guards = await checkCommit(checker, { ...withOnly(request, isGuard), commit: withoutSetup }, commit);
    if (isFinding(guards) || guards.every(({ status }) => status !== 'fail'))
      return checkCommit(checker, request, commit);
    const checks: RoundCheck[] = [];
    for (const [index, criterion] of request.criteria.entries())
      if (isGuard(criterion)) checks[index] = guards.shift() as RoundCheck;
    return checks;
  }
  // The folder that was copied may have the agent's work in it, so even its baseline does not write the cache.
  const { checks, run } = createSequence(checker, request, { beganAt: Date.now() + 1, cache: undefined });
  if (isBaseline) await run(runsCommand);
  await run((criterion) => !runsCommand(criterion));
  if (!isBaseline && !checks.some(({ status }) => status === 'fail')) await run(runsCommand);
  return checks;
}

function demandChange(subjects: Subject[], { base }: Copy): Remedy | undefined {
  const stricter = subjects.find(({ targets }) => targets.stricter)?.targets.stricter;
  const criterion = stricter ?? (base && { name: 'something changed', type: 'files_changed', must: ['**'] });
  const advice =
    'The checks pass already. Write a failing test first, ask for new_tests, or set allow_no_work. At the least, add';
  return criterion ? { advice, add: [criterion] } : undefined;
}
