import { ApplicationFailure, Context } from '@temporalio/activity';
import pMap from 'p-map';
import type { Criterion } from '../core/contract/criteria.ts';
import type { Check } from '../core/contract/responses.ts';
import { needsBaseline, timeoutMs, toCheck } from '../core/criteria.ts';
import { messageOf } from '../core/errors.ts';
import type { Place } from '../core/place.ts';
import { TRIES_PER_ROUND } from '../core/policy.ts';
import type { Sources } from '../core/sources.ts';
import type { Task } from '../core/task.ts';
import type { Timestamp } from '../core/time.ts';
import { verdictOf } from '../core/verdict.ts';
import type { Allowances, CheckContext, Measured } from './criteria/checker.ts';
import { examine } from './criteria/index.ts';
import { findWorkspace } from './criteria/tools/workspace.ts';
import { withHeartbeats } from './heartbeats.ts';
import { pack, unpack } from './snapshots.ts';
import { timed } from './timed.ts';

const CONCURRENT_CHECKS = 4;
/** Half of what Temporal carries in one payload. */
const MAX_SNAPSHOT_BYTES = 1024 * 1024;

export interface Attempt {
  task_id: string;
  attempt: number;
}

export type StoredSnapshot = { digest: string } | { packed: string };

export interface CheckRequest extends Place, Pick<Task, 'criteria' | 'root_id'> {
  started_at: Timestamp;
  /** A submission is read from the ledger, which keeps large results out of the history. A dry run brings its text. */
  result: Attempt | { text: string | null };
  reports: CheckContext['reports'];
  /** One entry for each criterion, unless this run takes the baseline or comes before it. */
  baseline: (StoredSnapshot | null)[] | 'take' | 'not yet';
}

/** When the baseline is being taken, also what the criterion measured and what is amiss with that. */
export type Examined = Check & { packed?: string; warning?: string | undefined };

export interface CheckActivities {
  runChecks(request: CheckRequest): Promise<Examined[]>;
}

/** What only a worker with database credentials has. */
export interface Databases {
  sources: Sources;
  readResult(attempt: Attempt): Promise<string>;
  readSnapshot(digest: string): Promise<string>;
}

export function checkActivities(databases: Databases, workspaceRoot: string, allowances: Allowances): CheckActivities {
  async function runChecks(request: CheckRequest): Promise<Examined[]> {
    const { cancellationSignal: cancelled, info } = Context.current();
    const { result, baseline } = request;
    let folder: ReturnType<CheckContext['workspace']> | undefined;
    const context = {
      ...allowances,
      cancelled,
      reports: request.reports,
      sources: databases.sources,
      result: 'text' in result ? result.text : await databases.readResult(result),
      placeholders: { task_id: request.root_id, started_at: request.started_at },
      workspace: () => (folder ??= findWorkspace(workspaceRoot, request)),
    };
    const faults: string[] = [];

    async function measure(criterion: Criterion, index: number, signal: AbortSignal): Promise<Measured<unknown>> {
      if (!needsBaseline(criterion) || baseline === 'take')
        return examine(criterion, { ...context, signal }, undefined);
      if (baseline === 'not yet') return { status: 'skipped', observed: 'no baseline until the first claim' };
      const stored = baseline[index];
      if (!stored) return { status: 'error', observed: 'it has no baseline; amend the task with rebaseline' };
      const packed = 'packed' in stored ? stored.packed : await databases.readSnapshot(stored.digest);
      return examine(criterion, { ...context, signal }, await unpack(packed));
    }

    async function check(criterion: Criterion, index: number): Promise<Examined> {
      const signal = AbortSignal.timeout(timeoutMs(criterion));
      try {
        const { snapshot = null, warning, ...finding } = await measure(criterion, index, signal);
        const isKept = baseline === 'take' && needsBaseline(criterion) && finding.status !== 'error';
        return { ...toCheck(criterion, index, finding), ...(isKept && { packed: await pack(snapshot), warning }) };
      } catch (error) {
        if (signal.aborted) return toCheck(criterion, index, { status: 'error', observed: 'it ran into its timeout' });
        const broken = toCheck(criterion, index, { status: 'error', observed: messageOf(error) });
        faults.push(`${broken.name}: ${broken.observed}`);
        return broken;
      }
    }

    const timedCheck = (criterion: Criterion, index: number): Promise<Examined> => timed(() => check(criterion, index));
    const checks = await pMap(request.criteria, timedCheck, { concurrency: CONCURRENT_CHECKS, signal: cancelled });
    // The last attempt reports its faults as errors, beside what the other checks found.
    if (faults.length > 0 && verdictOf(checks) === null && info.attempt < TRIES_PER_ROUND) {
      throw ApplicationFailure.retryable(faults.join('; '), 'CheckError');
    }
    if (checks.reduce((bytes, { packed = '' }) => bytes + packed.length, 0) > MAX_SNAPSHOT_BYTES) {
      throw ApplicationFailure.nonRetryable('the baseline is over 1 MiB, compressed; watch fewer files or tests');
    }
    return checks;
  }

  return { runChecks: (request) => withHeartbeats(() => runChecks(request)) };
}
