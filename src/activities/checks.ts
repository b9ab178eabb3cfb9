import { ApplicationFailure, Context } from '@temporalio/activity';
import pMap from 'p-map';
import type { Criterion } from '../core/contract/criteria.ts';
import type { Check } from '../core/contract/responses.ts';
import { type Finding, needsJudgement, timeoutMs, toCheck } from '../core/criteria.ts';
import { messageOf } from '../core/errors.ts';
import { TRIES_PER_ROUND } from '../core/policy.ts';
import type { Task } from '../core/task.ts';
import type { Timestamp } from '../core/time.ts';
import { verdictOf } from '../core/verdict.ts';
import type { Services } from '../operations/services.ts';
import { findResult } from '../store/evidence.ts';
import type { CheckContext } from './criteria/checker.ts';
import { examine } from './criteria/index.ts';
import { withHeartbeats } from './heartbeats.ts';

const CONCURRENT_CHECKS = 4;

export interface CheckRequest extends Pick<Task, 'criteria' | 'root_id' | 'workspace'> {
  started_at: Timestamp;
  /** A submission is read from the ledger, which keeps large results out of the history. A dry run brings its text. */
  result: { task_id: string; attempt: number } | { text: string | null };
}

export interface CheckActivities {
  runChecks(request: CheckRequest): Promise<Check[]>;
}

export function checkActivities({ db, sources }: Services, workspaceRoot: string): CheckActivities {
  async function resultOf({ result }: CheckRequest): Promise<string | null> {
    if ('text' in result) return result.text;
    const text = await findResult(db, result.task_id, result.attempt);
    if (text === undefined) throw new Error(`the ledger has no attempt ${result.attempt} of ${result.task_id}`);
    return text;
  }

  return {
    runChecks: (request) =>
      withHeartbeats(async () => {
        const { cancellationSignal, info } = Context.current();
        const { checks, faults } = await examineAll(request, {
          cancelled: cancellationSignal,
          sources,
          workspaceRoot,
          workspace: request.workspace,
          result: await resultOf(request),
          placeholders: { task_id: request.root_id, started_at: request.started_at },
        });
        // The last attempt reports its faults as errors, beside what the other checks found.
        const mayRetry = info.attempt < TRIES_PER_ROUND;
        if (faults.length > 0 && verdictOf(checks) === null && mayRetry) {
          throw ApplicationFailure.retryable(faults.join('; '), 'CheckError');
        }
        return checks;
      }),
  };
}

async function examineAll(
  request: CheckRequest,
  context: Omit<CheckContext, 'signal'>,
): Promise<{ checks: Check[]; faults: string[] }> {
  const faults: string[] = [];
  const examineOne = async (criterion: Criterion, index: number): Promise<Check> => {
    if (needsJudgement(criterion)) return toCheck(criterion, index, deferred('waits for an operator'));
    const signal = AbortSignal.timeout(timeoutMs(criterion));
    try {
      return toCheck(criterion, index, await examine(criterion, { ...context, signal }));
    } catch (error) {
      if (signal.aborted) return toCheck(criterion, index, { status: 'error', observed: 'it ran into its timeout' });
      const check = toCheck(criterion, index, { status: 'error', observed: messageOf(error) });
      faults.push(`${check.name}: ${check.observed}`);
      return check;
    }
  };
  const checks = await pMap(request.criteria, examineOne, {
    concurrency: CONCURRENT_CHECKS,
    signal: context.cancelled,
  });

  const anyFailed = checks.some((check) => check.status === 'fail');
  const why =
    'text' in request.result ? 'not judged in a dry run' : anyFailed ? 'not judged, since another check failed' : null;
  return {
    faults,
    checks: checks.map((check) => (why && needsJudgement(check) ? { ...check, ...deferred(why) } : check)),
  };
}

function deferred(why: string): Finding {
  return { status: 'skipped', observed: why };
}
