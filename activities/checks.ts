import { ApplicationFailure, Context } from '@temporalio/activity';
import { type CheckRequest, DRY_RUN_WORKFLOW } from '../core/task/messages.ts';
import { TRIES_PER_ROUND } from '../core/task/policy.ts';
import { type ResultFields, readResultFields } from '../core/task/result-fields.ts';
import { asDryRun } from '../criteria/dry-run-scope.ts';
import { type CommitOutcome, checkCommit } from '../operations/checks/check-commit.ts';
import {
  type Checker,
  type RoundCheck,
  readResultText,
  runChecks,
  TransientFault,
} from '../operations/checks/run-checks.ts';
import { withHeartbeats } from './heartbeats.ts';

export type { RoundCheck };

/** Half of Temporal's payload size limit. */
const MAX_SNAPSHOT_BYTES = 1024 * 1024;

export interface CheckActivities {
  runChecks(request: CheckRequest): Promise<RoundCheck[]>;
  /** One activity for the whole checkout, since the next one might run on a worker that does not have it. */
  checkCommit(request: CheckRequest, head: string): Promise<CommitOutcome>;
  /** Runs on a worker, for checks and evidence on a runner. */
  readResultFields(result: CheckRequest['result'], wanted: string[]): Promise<ResultFields | undefined>;
}

export function checkActivities(worker: Omit<Checker, 'cancelled' | 'isLastTry'>): CheckActivities {
  async function run<Outcome extends CommitOutcome>(work: (checker: Checker) => Promise<Outcome>): Promise<Outcome> {
    const { cancellationSignal: cancelled, info } = Context.current();
    const checker = { ...worker, cancelled, isLastTry: info.attempt >= TRIES_PER_ROUND };
    const check = (): Promise<Outcome> => withHeartbeats(() => work(checker));
    const outcome = await (info.workflowType === DRY_RUN_WORKFLOW ? asDryRun(check) : check()).catch((error) => {
      throw error instanceof TransientFault ? ApplicationFailure.retryable(error.message, 'CheckError') : error;
    });
    const checks: RoundCheck[] = Array.isArray(outcome) ? outcome : [];
    if (checks.reduce((bytes, { packed = '' }) => bytes + packed.length, 0) > MAX_SNAPSHOT_BYTES) {
      throw ApplicationFailure.nonRetryable('the baseline is over 1 MiB, compressed; watch fewer files or tests');
    }
    return outcome;
  }

  return {
    runChecks: (request) => run((checker) => runChecks(checker, request)),
    checkCommit: (request, head) => run((checker) => checkCommit(checker, request, head)),
    async readResultFields(result, wanted) {
      const text = await readResultText(worker, result);
      return text === null ? undefined : readResultFields(text, wanted);
    },
  };
}
