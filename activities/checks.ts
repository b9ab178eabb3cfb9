import { ApplicationFailure, Context } from '@temporalio/activity';
import pMap from 'p-map';
import type { Check } from '../core/contract/responses.ts';
import { messageOf } from '../core/errors.ts';
import { needsBaseline, runsCommand, timeoutMs, toCheck, traitsOf } from '../core/task/criteria.ts';
import type { Attempt, CheckRequest } from '../core/task/messages.ts';
import { placeholdersOf, resultFieldsOf, valuesForQueries, variablesOf } from '../core/task/placeholders.ts';
import { TRIES_PER_ROUND } from '../core/task/policy.ts';
import { type ResultFields, readResultFields } from '../core/task/result-fields.ts';
import type { StoredCriterion } from '../core/task/traits.ts';
import { verdictOf } from '../core/task/verdict.ts';
import {
  type CheckContext,
  type CheckPermissions,
  type CheckResult,
  isFinding,
  NO_BASELINE,
  NO_RESULT,
} from '../criteria/define.ts';
import { findFolder, type Roots } from '../criteria/files/workspace.ts';
import { resolveCriterion } from '../criteria/placeholders/resolve.ts';
import type { Registry } from '../criteria/registry.ts';
import { queryFunction } from '../criteria/sql/query.ts';
import type { Sources } from '../criteria/sql/sources.ts';
import { pack, unpack } from '../runtime/packing.ts';
import { timed, watchForPauses, withHeartbeats } from './timing.ts';

const CONCURRENT_CHECKS = 4;
/**
 * Bounds on the worker pause that a check tolerates. Shorter pauses are normal; longer ones can trigger the timeouts of
 * a project's own tests.
 */
const [MIN_PAUSE_MS, MAX_PAUSE_MS] = [500, 3000];
/** Half of Temporal's payload size limit. */
const MAX_SNAPSHOT_BYTES = 1024 * 1024;

/** A check plus fields that only its round needs: the baseline snapshot and warning, and a guard's `stamp`. */
export type RoundCheck = Check & { packed?: string; warning?: string | undefined; stamp?: string | undefined };

export interface CheckActivities {
  runChecks(request: CheckRequest): Promise<RoundCheck[]>;
  /** Runs on a worker, for checks and evidence on a runner. */
  readResultFields(result: CheckRequest['result'], wanted: string[]): Promise<ResultFields | undefined>;
}

/** Database access, which workers have and runners do not. */
export interface Databases {
  sources: Sources;
  readResult(attempt: Attempt): Promise<string>;
  readSnapshot(digest: string): Promise<string>;
  readClaimPeriods(rootId: string, labels: string[]): ReturnType<CheckContext['claimPeriods']>;
}

/** `stopping` aborts when the worker is told to stop. */
export function checkActivities(
  criteria: Registry,
  databases: Databases,
  settings: Roots & { permissions: CheckPermissions },
  stopping: AbortSignal,
): CheckActivities {
  const readResult = async (result: CheckRequest['result']): Promise<string | null> =>
    'text' in result ? result.text : databases.readResult(result);

  async function runChecks(request: CheckRequest): Promise<RoundCheck[]> {
    const { cancellationSignal: cancelled, info } = Context.current();
    const { result, baseline } = request;
    let folder: ReturnType<CheckContext['workspace']> | undefined;
    const text = await readResult(result);
    const fields = text === null ? request.result_fields : readResultFields(text, resultFieldsOf(request.criteria));
    const placeholders = placeholdersOf(request, fields?.values ?? null);
    const { commandEnv } = settings.permissions;
    const context = {
      ...settings.permissions,
      commandEnv: commandEnv && { ...commandEnv, ...variablesOf(placeholders) },
      beganAt: request.began_at,
      isLastTry: info.attempt >= TRIES_PER_ROUND,
      reports: request.reports,
      result: text,
      placeholders,
      claimPeriods: (labels: string[]) => databases.readClaimPeriods(request.root_id, labels),
      workspace: () => (folder ??= findFolder(settings, request)),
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
      if (!needsBaseline(criterion) || baseline === 'take') return criteria.check(criterion, checkContext, undefined);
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

        const measured = await unlessInterrupted(criterion, stopping, () => measure(criterion, index, signal));
        const { snapshot = null, warning, stamp, ...finding } = measured;
        const keepsSnapshot = takesBaseline && finding.status !== 'error';
        return {
          // Without the result, the check ran only for its snapshot.
          ...toCheck(criterion, index, lacksResult && keepsSnapshot ? NO_RESULT : finding),
          stamp,
          ...(keepsSnapshot && { packed: await pack(snapshot), warning }),
        };
      } catch (error) {
        if (signal.aborted && isAbort(error)) {
          return toCheck(criterion, index, {
            status: 'error',
            observed: 'the check timed out; raise its timeout, or check less',
          });
        }
        const broken = toCheck(criterion, index, { status: 'error', observed: messageOf(error) });
        faults.push(`${broken.name}: ${broken.observed}`);
        return broken;
      }
    }

    const timedCheck = (criterion: StoredCriterion, index: number): Promise<RoundCheck> =>
      timed(() => check(criterion, index));
    const checks = await pMap(request.criteria, timedCheck, { concurrency: CONCURRENT_CHECKS, signal: cancelled });
    // Retry faults. The last attempt reports them as errors instead, along with the other checks' results.
    if (faults.length > 0 && verdictOf(checks) === null && !context.isLastTry) {
      throw ApplicationFailure.retryable(faults.join('; '), 'CheckError');
    }
    if (checks.reduce((bytes, { packed = '' }) => bytes + packed.length, 0) > MAX_SNAPSHOT_BYTES) {
      throw ApplicationFailure.nonRetryable('the baseline is over 1 MiB, compressed; watch fewer files or tests');
    }
    return checks;
  }

  return {
    runChecks: (request) => withHeartbeats(() => runChecks(request)),
    async readResultFields(result, wanted) {
      const text = await readResult(result);
      return text === null ? undefined : readResultFields(text, wanted);
    },
  };
}

/** Throws if the worker was stopped or paused during a command or request: that alone can make the check fail. */
async function unlessInterrupted(
  criterion: StoredCriterion,
  stopping: AbortSignal,
  measure: () => Promise<CheckResult<unknown>>,
): Promise<CheckResult<unknown>> {
  if (!runsCommand(criterion) && !traitsOf(criterion).uses_network) return measure();
  const pauses = watchForPauses();
  const measured = await measure().finally(pauses.stop);
  // Discard even a pass: a command may catch the signal and exit with 0.
  if (stopping.aborted) throw new Error('the worker was stopped during the check');
  const pause = pauses.longestMs();
  const tolerated = Math.min(Math.max(timeoutMs(criterion) / 2, MIN_PAUSE_MS), MAX_PAUSE_MS);
  if (measured.status !== 'pass' && pause > tolerated) {
    throw new Error(`the worker was paused for ${Math.round(pause / 1000)} s during the check`);
  }
  return measured;
}

function isAbort(error: unknown): boolean {
  return error instanceof Error && (error.name === 'AbortError' || error.name === 'TimeoutError');
}
