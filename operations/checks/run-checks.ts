import pMap from 'p-map';
import type { Check } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import { type CheckRequest, criteriaOf, type Item, takesBaseline } from '../../core/task/check-request.ts';
import { needsBaseline, runsCommand, timeoutMs, toCheck } from '../../core/task/criteria.ts';
import type { Attempt } from '../../core/task/messages.ts';
import { placeholdersOf, resultFieldsOf, valuesForQueries, variablesOf } from '../../core/task/placeholders.ts';
import { readResultFields } from '../../core/task/result-fields.ts';
import { checksOf, type Reading } from '../../core/task/round.ts';
import { hasError, verdictOf } from '../../core/task/verdict.ts';
import {
  ask,
  type CheckContext,
  type CheckPermissions,
  type CheckResult,
  isFinding,
  NO_BASELINE,
  NO_RESULT,
} from '../../criteria/define.ts';
import { resolveCriterion } from '../../criteria/placeholders/resolve.ts';
import { BUILT_IN, type Registry } from '../../criteria/registry.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import type { Sources } from '../../criteria/sql/sources.ts';
import { findFolder, type Roots, toWorkerPath } from '../../criteria/workspace/workspace.ts';
import { pack, unpack } from '../../runtime/packing.ts';
import { wasDisturbed } from '../../runtime/pauses.ts';
import { maskFor } from './evidence.ts';
import { checkWithMaskedQuotes, withMaskedFields } from './masked-checks.ts';
import { timed, unlessInterrupted } from './timing.ts';

const CONCURRENT_CHECKS = 4;
const CHANGED_BY_OTHERS =
  'Is the work right, given that others may have made these changes before the task was reopened?';

/** Database access, which workers have and runners do not. */
export interface Databases {
  sources: Sources;
  readResult(attempt: Attempt): Promise<string>;
  readSnapshot(digest: string): Promise<string>;
  readTestFiles(rootId: string, digest: string): Promise<string>;
  readClaimPeriods(rootId: string, labels: string[]): ReturnType<CheckContext['claimPeriods']>;
}

const refuseQuery = (): never => {
  throw new Error('there is no database here');
};

/** For a runner and for `verify`, which are given only checks of the workspace, with all their inputs included. */
export const NO_DATABASES: Databases = {
  sources: { query: refuseQuery },
  readResult: refuseQuery,
  readSnapshot: refuseQuery,
  readTestFiles: refuseQuery,
  readClaimPeriods: refuseQuery,
};

/** Where the baselines of commits are shared. */
export interface BaselineCache {
  /** The sandbox hides it from commands. */
  folder: string;
  /** The value of COUNTERSIGN_SANDBOX_ALLOW. */
  sandboxAllows: string;
}

/** What a worker, a runner or `verify` runs checks with. */
export interface Checker {
  criteria: Registry;
  databases: Databases;
  settings: Roots & { permissions: CheckPermissions; baselineCache?: BaselineCache };
  /** Aborts when the process is told to stop. */
  stopping: AbortSignal;
  /** Aborts when the round is cancelled. */
  cancelled: AbortSignal;
  /** The round will not be tried again. */
  isLastTry: boolean;
}

/** Thrown for a fault that is worth trying again at once. */
export class TransientFault extends Error {}

export function readResultText(
  { databases }: Pick<Checker, 'databases'>,
  result: CheckRequest['result'],
): Promise<string | null> | string | null {
  return 'text' in result ? result.text : databases.readResult(result);
}

/** Checks the request's items together, and gives a reading for each. `overrides` replace parts of their context. */
export async function runChecks(
  checker: Checker,
  request: CheckRequest,
  overrides: Partial<CheckContext> = {},
): Promise<Reading[]> {
  const { criteria, databases, settings, stopping, cancelled, isLastTry } = checker;
  const { items, result } = request;
  const isBaseline = takesBaseline(request);
  let folder: ReturnType<CheckContext['workspace']> | undefined;
  const text = await readResultText(checker, result);
  const fields = text === null ? request.result_fields : readResultFields(text, resultFieldsOf(criteriaOf(items)));
  const placeholders = placeholdersOf(request, fields?.values ?? null);
  const { commandEnv } = settings.permissions;
  const mask = maskFor(settings.permissions);
  const context = {
    ...settings.permissions,
    commandEnv: commandEnv && { ...commandEnv, ...variablesOf(placeholders) },
    beganAt: request.began_at,
    cache: { name: 'folders' as const, writes: isBaseline },
    hiddenRoot: settings.hiddenRoot,
    toWorkerPath: toWorkerPath(settings),
    isLastTry,
    mask,
    keepsEvidence: request.evidence_of !== undefined,
    reports: request.reports,
    result: text,
    placeholders,
    claimPeriods: (labels: string[]) => databases.readClaimPeriods(request.root_id, labels),
    workspace: () => (folder ??= findFolder(settings, request)),
    ...overrides,
  };
  const faults: string[] = [];

  async function measure(
    { criterion, snapshot, stamp, has_commands }: Item,
    signal: AbortSignal,
  ): Promise<CheckResult<unknown>> {
    const limits = { timeoutMs: timeoutMs(criterion), cancelled };
    const query = queryFunction(databases.sources, { ...limits, values: valuesForQueries(criterion, placeholders) });
    const checkContext = {
      ...context,
      ...limits,
      query,
      signal,
      earlierStamp: stamp ?? null,
      hasCommands: has_commands,
    };
    if (needsBaseline(criterion) && !isBaseline) {
      if (snapshot === 'not yet') return { status: 'skipped', observed: 'no baseline until the first claim' };
      if (!snapshot) return NO_BASELINE;
    }
    const before = isBaseline || snapshot === 'not yet' ? undefined : snapshot && (await readSnapshot(snapshot));
    return checkWithMaskedQuotes(context, criterion, (result) =>
      criteria.check(criterion, { ...checkContext, result }, before),
    );
  }

  async function readSnapshot(snapshot: Extract<Item['snapshot'], object>): Promise<unknown> {
    return unpack('packed' in snapshot ? snapshot.packed : await databases.readSnapshot(snapshot.digest));
  }

  async function check(item: Item): Promise<Check & Omit<Reading, 'position' | 'check'>> {
    const { criterion: stored, position } = item;
    const signal = AbortSignal.timeout(timeoutMs(stored));
    const takesSnapshot = isBaseline && needsBaseline(stored);
    const lacksResult = !fields && resultFieldsOf([stored]).length > 0;
    let criterion = stored;
    try {
      const definition = criteria.find(stored);
      if (isFinding(definition)) return toCheck(stored, position, definition);
      const resolved = resolveCriterion(definition, stored, placeholders, fields?.faults);
      if ('finding' in resolved) {
        const isPermanent = stored.within !== undefined && resolved.finding.status === 'fail';
        return toCheck(stored, position, { ...resolved.finding, ...(isPermanent && { permanent: true }) });
      }
      criterion = resolved.criterion;
      if (lacksResult && !takesSnapshot) return toCheck(criterion, position, NO_RESULT);

      const run = (): Promise<CheckResult<unknown>> => measure({ ...item, criterion }, signal);
      const mindsPauses = runsCommand(criterion) || criterion.traits.uses_network;
      const measured = await (mindsPauses ? unlessInterrupted(timeoutMs(criterion), stopping, run) : run());
      const found = item.asks_on_failure ? doubted(measured) : measured;
      const { snapshot = null, warning, stamp, ifShared, lacksWork, ...finding } = found;
      finding.observed = mask(finding.observed);
      finding.question &&= mask(finding.question);
      // A plug-in starts its commands by itself.
      const isConfined = Boolean(settings.permissions.sandbox) && BUILT_IN.definitions.has(criterion.type);
      const ranUnconfined = runsCommand(criterion) && commandEnv !== null && !isConfined;
      const keepsSnapshot = (takesSnapshot || (isBaseline && snapshot !== null)) && finding.status !== 'error';
      return {
        // Without the result, the check ran only for its snapshot.
        ...toCheck(criterion, position, lacksResult && keepsSnapshot ? NO_RESULT : finding),
        ...(ranUnconfined && { unsandboxed: true as const }),
        stamp,
        ifShared: ifShared && { ...ifShared, question: mask(ifShared.question), observed: mask(ifShared.observed) },
        evidence: finding.evidence,
        ...(keepsSnapshot && { packed: await pack(snapshot), warning: warning && mask(warning) }),
      };
    } catch (error) {
      if (signal.aborted && isAbort(error)) {
        return toCheck(criterion, position, {
          status: 'error',
          observed: 'the check timed out; raise its timeout, or check less',
        });
      }
      const broken = toCheck(criterion, position, { status: 'error', observed: mask(messageOf(error)) });
      faults.push(`${broken.name}: ${broken.observed}`);
      return broken;
    }
  }

  async function read(item: Item): Promise<Reading> {
    const { packed, warning, stamp, ifShared, evidence, ...found } = await timed(() => check(item));
    return { position: item.position, check: found, packed, warning, stamp, ifShared, evidence };
  }

  const startedAt = Date.now();
  const readings = await pMap(items, read, { concurrency: CONCURRENT_CHECKS, signal: cancelled });
  // A pause can run any check into its timeout.
  if (hasError(checksOf(readings)) && wasDisturbed(startedAt)) faults.push('the worker was paused during the checks');
  // Retry faults. The activity's last try reports them as errors instead, along with the other checks' results.
  if (faults.length > 0 && verdictOf(checksOf(readings)) === null && !isLastTry)
    throw new TransientFault(faults.join('; '));
  return withMaskedFields(context, fields, readings);
}

function isAbort(error: unknown): boolean {
  return error instanceof Error && (error.name === 'AbortError' || error.name === 'TimeoutError');
}

/** In a reopened task, others may have made the changes for which a guard fails. */
function doubted({ ifShared, ...found }: CheckResult<unknown>): CheckResult<unknown> {
  if (found.status !== 'fail' || found.lacksWork) return found;
  return { ...found, ...ask(CHANGED_BY_OTHERS, ifShared?.observed ?? found.observed) };
}
