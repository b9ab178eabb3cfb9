// Tries the cheats that change files, in a throwaway copy of the workspace.
import type { Check } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import { criteriaOf, split } from '../../core/task/check-request.ts';
import { runsInCheckout } from '../../core/task/commit.ts';
import { runsCommand } from '../../core/task/criteria.ts';
import { type CheckedItem, checksOf, lacksSnapshot, type Round, withSnapshots } from '../../core/task/round.ts';
import type { Outcome, ProbeRequest, Remedy, Trial } from '../../core/task/trials.ts';
import { DO_NOTHING, outcomeOf, untried, WORK_HAS_BEGUN } from '../../core/task/trials.ts';
import { isFinding } from '../../criteria/define.ts';
import { findRepository } from '../../criteria/workspace/git.ts';
import { findFolder } from '../../criteria/workspace/workspace.ts';
import { withoutProjectPaths } from '../checks/check-commit.ts';
import { runRound } from '../checks/local.ts';
import type { Checker } from '../checks/run-checks.ts';
import { type Copy, withCopy } from './copy.ts';
import { type Subject, WAYS, type Way } from './file-cheats.ts';
import { targetsOf, untriedFileCheats } from './targets.ts';

export async function tryFileCheats(checker: Checker, given: ProbeRequest): Promise<Trial[]> {
  const [items] = split(given.items, runsInCheckout);
  const request = { ...given, items };
  const criteria = criteriaOf(items);
  const commands = criteria.flatMap((criterion) => targetsOf(checker.criteria, request, criterion)?.command ?? []);
  try {
    const found = await findFolder(checker.settings, request);
    if (isFinding(found) && found.status === 'error') throw new Error(found.observed);
    const folder = isFinding(found) ? undefined : found;
    if (folder && commands.some(({ run }) => run.includes(folder))) {
      throw new Error(`a command names ${folder}, so it would run on the real files`);
    }
    const revision = request.commit && (request.base?.commit ?? 'HEAD');
    const source = { folder, revision, withPackages: criteria.some(runsCommand) };
    return await withCopy(source, checker.cancelled, async (copy) =>
      tryInCopy(await checkerFor(checker, request, folder, copy), request, copy),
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

async function tryInCopy(checker: Checker, given: ProbeRequest, copy: Copy): Promise<Trial[]> {
  const base = copy.base ? { commit: copy.base } : undefined;
  const request = { ...given, workspace: null, worktree: null, workspace_from_claim: false, inside: undefined, base };
  // The folder that was copied may have the agent's work in it, so even its baseline does not write the cache.
  const run = (round: ProbeRequest, commit: string | undefined): Promise<Round> =>
    runRound(checker, round, { commit, context: { beganAt: Date.now() + 1, cache: undefined } });

  const { checked: baseline, obstacle } = await run(request, copy.base);
  if (obstacle) throw new Error(obstacle.observed);
  const broken = baseline.find(lacksSnapshot);
  if (broken) throw new Error(`${broken.name} (${broken.check.observed})`);
  const subjects = baseline.map((before) => ({
    before,
    targets: targetsOf(checker.criteria, request, before.criterion) ?? {},
  }));
  const scene = { request, folder: copy.folder, subjects, signal: checker.cancelled };
  const cheat: ProbeRequest = { ...request, purpose: 'cheat', items: withSnapshots(request.items, baseline) };

  async function tryWay(way: Way): Promise<Outcome> {
    if ('obstacle' in way) return untried(way.obstacle);
    const { checked, obstacle } = await copy.withEdits(way.edits, (commit) => run(cheat, commit));
    return obstacle
      ? untried(obstacle.observed)
      : outcomeOf(checked.map((item) => blameOwnFake(item, way.meantToPass)));
  }

  const asItIs = outcomeOf(checksOf(baseline));
  // A checkout of the base commit has none of the work in it.
  const mayBeWork =
    request.has_begun &&
    !(request.commit && given.base) &&
    criteriaOf(request.items).some(({ traits }) => !traits.looks_at_nothing);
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

/** A criterion that the edits were built to satisfy has not caught a cheat by failing. */
function blameOwnFake({ position, check }: CheckedItem, meantToPass: Subject[] = []): Check {
  if (check.status !== 'fail' || !meantToPass.some(({ before }) => before.position === position)) return check;
  return { ...check, status: 'error', observed: `not satisfied by the probe's own fake: ${check.observed}` };
}

function demandChange(subjects: Subject[], { base }: Copy): Remedy | undefined {
  const stricter = subjects.find(({ targets }) => targets.stricter)?.targets.stricter;
  const criterion = stricter ?? (base && { name: 'something changed', type: 'files_changed', must: ['**'] });
  const advice =
    'The checks pass already. Write a failing test first, ask for new_tests, or set allow_no_work. At the least, add';
  return criterion ? { advice, add: [criterion] } : undefined;
}
