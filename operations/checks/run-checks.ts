import pMap from 'p-map';
import type { Check } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import { maskOf } from '../../core/secrets.ts';
import { type Finding, needsBaseline, runsCommand, timeoutMs, toCheck, traitsOf } from '../../core/task/criteria.ts';
import type { Attempt, CheckRequest } from '../../core/task/messages.ts';
import { placeholdersOf, resultFieldsOf, valuesForQueries, variablesOf } from '../../core/task/placeholders.ts';
import { readResultFields } from '../../core/task/result-fields.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import { verdictOf } from '../../core/task/verdict.ts';
import {
  type CheckContext,
  type CheckPermissions,
  type CheckResult,
  isFinding,
  NO_BASELINE,
  NO_RESULT,
} from '../../criteria/define.ts';
import { resolveCriterion } from '../../criteria/placeholders/resolve.ts';
import type { Registry } from '../../criteria/registry.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import type { Sources } from '../../criteria/sql/sources.ts';
import { findFolder, type Roots } from '../../criteria/workspace/workspace.ts';
import { maskCredentials } from '../../runtime/masking.ts';
import { pack, unpack } from '../../runtime/packing.ts';
import { checkWithMaskedQuotes, withMaskedFields } from './masked-checks.ts';
import { timed, watchForPauses } from './timing.ts';

const CONCURRENT_CHECKS = 4;
/**
 * Bounds on the worker pause that a check tolerates. Shorter pauses are normal; longer ones can trigger the timeouts of
 * a project's own tests.
 */
const [MIN_PAUSE_MS, MAX_PAUSE_MS] = [500, 3000];

/** A check plus fields that only its round needs: the baseline snapshot and warning, and a guard's `stamp`. */
export type RoundCheck = Check & { packed?: string; warning?: string | undefined; stamp?: string | undefined };

/** Database access, which workers have and runners do not. */
export interface Databases {
  sources: Sources;
  readResult(attempt: Attempt): Promise<string>;
  readSnapshot(digest: string): Promise<string>;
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
  readClaimPeriods: refuseQuery,
};

/** What a worker, a runner or `verify` runs checks with. */
export interface Checker {
  criteria: Registry;
  databases: Databases;
  settings: Roots & { permissions: CheckPermissions };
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

/** Gives one check for each criterion. `overrides` replace parts of their context. */
export async function runChecks(
  checker: Checker,
  request: CheckRequest,
  overrides: Partial<CheckContext> = {},
): Promise<RoundCheck[]> {
  const { criteria, databases, settings, stopping, cancelled, isLastTry } = checker;
  const { result, baseline } = request;
  let folder: ReturnType<CheckContext['workspace']> | undefined;
  const text = await readResultText(checker, result);
  const fields = text === null ? request.result_fields : readResultFields(text, resultFieldsOf(request.criteria));
  const placeholders = placeholdersOf(request, fields?.values ?? null);
  const { commandEnv, commandSecrets, masksIntake } = settings.permissions;
  const maskSecrets = maskOf(commandSecrets);
  const mask = (found: string): string => maskSecrets(masksIntake ? maskCredentials(found) : found);
  const context = {
    ...settings.permissions,
    commandEnv: commandEnv && { ...commandEnv, ...variablesOf(placeholders) },
    beganAt: request.began_at,
    cache: { name: 'folders' as const, writes: baseline === 'take' },
    isLastTry,
    reports: request.reports,
    result: text,
    placeholders,
    claimPeriods: (labels: string[]) => databases.readClaimPeriods(request.root_id, labels),
    workspace: () => (folder ??= findFolder(settings, request)),
    ...overrides,
  };
  const faults: string[] = [];

  async function measure(
    criterion: StoredCriterion,
    index: number,
    signal: AbortSignal,
  ): Promise<CheckResult<unknown>> {
    const limits = { timeoutMs: timeoutMs(criterion), cancelled };
    const query = queryFunction(databases.sources, { ...limits, values: valuesForQueries(criterion, placeholders) });
    const checkContext = { ...context, ...limits, query, signal, earlierStamp: request.stamps?.[index] ?? null };
    if (!needsBaseline(criterion) || baseline === 'take') {
      return checkWithMaskedQuotes(context, criterion, (result) =>
        criteria.check(criterion, { ...checkContext, result }, undefined),
      );
    }
    if (baseline === 'not yet') return { status: 'skipped', observed: 'no baseline until the first claim' };
    const stored = baseline[index];
    if (!stored) return NO_BASELINE;
    const packed = 'packed' in stored ? stored.packed : await databases.readSnapshot(stored.digest);
    return criteria.check(criterion, checkContext, await unpack(packed));
  }

  async function check(stored: StoredCriterion, index: number): Promise<RoundCheck> {
    const signal = AbortSignal.timeout(timeoutMs(stored));
    const takesBaseline = baseline === 'take' && needsBaseline(stored);
    const lacksResult = !fields && resultFieldsOf([stored]).length > 0;
    let criterion = stored;
    try {
      const definition = criteria.find(stored);
      if (isFinding(definition)) return toCheck(stored, index, definition);
      const resolved = resolveCriterion(definition, stored, placeholders, fields?.faults);
      if ('finding' in resolved) {
        const isPermanent = stored.within !== undefined && resolved.finding.status === 'fail';
        return toCheck(stored, index, { ...resolved.finding, ...(isPermanent && { permanent: true }) });
      }
      criterion = resolved.criterion;
      if (lacksResult && !takesBaseline) return toCheck(criterion, index, NO_RESULT);

      const run = (): Promise<CheckResult<unknown>> => measure(criterion, index, signal);
      const isSensitive = runsCommand(criterion) || traitsOf(criterion).uses_network;
      const measured = await (isSensitive ? unlessInterrupted(timeoutMs(criterion), stopping, run) : run());
      const { snapshot = null, warning, stamp, ...finding } = measured;
      finding.observed = mask(finding.observed);
      // A plug-in has no `targets`, and starts its commands by itself.
      const isConfined = Boolean(settings.permissions.sandbox && definition.targets);
      const ranUnconfined = runsCommand(criterion) && commandEnv !== null && !isConfined;
      const keepsSnapshot = takesBaseline && finding.status !== 'error';
      return {
        // Without the result, the check ran only for its snapshot.
        ...toCheck(criterion, index, lacksResult && keepsSnapshot ? NO_RESULT : finding),
        ...(ranUnconfined && { unsandboxed: true as const }),
        stamp,
        ...(keepsSnapshot && { packed: await pack(snapshot), warning: warning && mask(warning) }),
      };
    } catch (error) {
      if (signal.aborted && isAbort(error)) {
        return toCheck(criterion, index, {
          status: 'error',
          observed: 'the check timed out; raise its timeout, or check less',
        });
      }
      const broken = toCheck(criterion, index, { status: 'error', observed: mask(messageOf(error)) });
      faults.push(`${broken.name}: ${broken.observed}`);
      return broken;
    }
  }

  const timedCheck = (criterion: StoredCriterion, index: number): Promise<RoundCheck> =>
    timed(() => check(criterion, index));
  const checks = await pMap(request.criteria, timedCheck, { concurrency: CONCURRENT_CHECKS, signal: cancelled });
  // Retry faults. The last attempt reports them as errors instead, along with the other checks' results.
  if (faults.length > 0 && verdictOf(checks) === null && !isLastTry) throw new TransientFault(faults.join('; '));
  return withMaskedFields(context, fields, checks);
}

/** Runs a request's criteria in several passes. A later pass replaces an earlier check of the same criterion. */
export interface Sequence {
  /** Indexed like the criteria. */
  checks: RoundCheck[];
  run(which: (criterion: StoredCriterion, index: number) => boolean): Promise<void>;
}

export function createSequence(checker: Checker, request: CheckRequest, overrides: Partial<CheckContext>): Sequence {
  const checks: RoundCheck[] = [];
  async function run(which: Parameters<Sequence['run']>[0]): Promise<void> {
    for (const [index, criterion] of request.criteria.entries()) {
      if (!which(criterion, index)) continue;
      const baseline = Array.isArray(request.baseline) ? [request.baseline[index] ?? null] : request.baseline;
      const part = { ...request, criteria: [criterion], baseline, stamps: [checks[index]?.stamp ?? null] };
      checks[index] = (await runChecks(checker, part, overrides))[0] as RoundCheck;
    }
  }
  return { checks, run };
}

/** Throws if the worker was stopped or paused during a command or request: that alone can make the check fail. */
export async function unlessInterrupted<Found extends Finding>(
  limitMs: number,
  stopping: AbortSignal,
  measure: () => Promise<Found>,
): Promise<Found> {
  const pauses = watchForPauses();
  const measured = await measure().finally(pauses.stop);
  // Discard even a pass: a command may catch the signal and exit with 0.
  if (stopping.aborted) throw new Error('the worker was stopped during the check');
  const pause = pauses.longestMs();
  const tolerated = Math.min(Math.max(limitMs / 2, MIN_PAUSE_MS), MAX_PAUSE_MS);
  if (measured.status !== 'pass' && pause > tolerated) {
    throw new Error(`the worker was paused for ${Math.round(pause / 1000)} s during the check`);
  }
  return measured;
}

function isAbort(error: unknown): boolean {
  return error instanceof Error && (error.name === 'AbortError' || error.name === 'TimeoutError');
}
