// The activities that look at the world. A runner has these, and no others.
import { ApplicationFailure, Context } from '@temporalio/activity';
import type { CheckRequest } from '../core/task/check-request.ts';
import type { Finding } from '../core/task/criteria.ts';
import { TRIES_PER_ROUND } from '../core/task/policy.ts';
import { type ResultFields, readResultFields } from '../core/task/result-fields.ts';
import type { Reading } from '../core/task/round.ts';
import type { ProbeRequest, Trial } from '../core/task/trials.ts';
import type { WorkspaceRef } from '../core/task/workspace.ts';
import type { Evidence } from '../criteria/judge/judge.ts';
import { asDryRun } from '../criteria/thread.ts';
import { checkCommit } from '../operations/checks/check-commit.ts';
import { type Inspection, type InspectionRequest, inspectWorkspace } from '../operations/checks/inspect.ts';
import { readJudgedFiles } from '../operations/checks/judged-files.ts';
import { type Checker, readResultText, runChecks, TransientFault } from '../operations/checks/run-checks.ts';
import { readWorkspace, type WorkspaceAnswer, type WorkspaceQuestion } from '../operations/drafts/workspace-files.ts';
import { catalogReader, tryDatabaseCheats } from '../operations/probe/database.ts';
import { tryFileCheats } from '../operations/probe/files.ts';
import { withHeartbeats } from './heartbeats.ts';

export type { Inspection, WorkspaceAnswer, WorkspaceQuestion };

/** Half of Temporal's payload size limit. */
const MAX_SNAPSHOT_BYTES = 1024 * 1024;

export interface CheckActivities {
  inspectWorkspace(request: InspectionRequest): Promise<Inspection>;
  runChecks(request: CheckRequest): Promise<Reading[]>;
  /** One activity for the whole checkout, since the next one might run on a worker that does not have it. */
  checkCommit(request: CheckRequest, head: string): Promise<Reading[] | Finding>;
  /** Runs on a worker, for checks and judged files on a runner. */
  readResultFields(result: CheckRequest['result'], wanted: string[]): Promise<ResultFields | undefined>;
  readJudgedFiles(workspace: WorkspaceRef, paths: string[], commit?: string): Promise<Evidence[] | Finding>;

  probeDatabase(request: ProbeRequest): Promise<Trial[]>;
  probeFiles(request: ProbeRequest): Promise<Trial[]>;
  readWorkspace(question: WorkspaceQuestion): Promise<WorkspaceAnswer | Finding>;
}

export function checkActivities(worker: Omit<Checker, 'cancelled' | 'isLastTry'>): CheckActivities {
  const { settings, databases } = worker;
  const cancelled = (): AbortSignal => Context.current().cancellationSignal;

  async function inRound<Found extends Reading[] | Finding>(
    { purpose }: CheckRequest,
    work: (checker: Checker) => Promise<Found>,
  ): Promise<Found> {
    const isLastTry = Context.current().info.attempt >= TRIES_PER_ROUND;
    const run = (): Promise<Found> => withHeartbeats(() => work({ ...worker, cancelled: cancelled(), isLastTry }));
    const found = await (purpose === 'dry run' ? asDryRun(run) : run()).catch((error) => {
      throw error instanceof TransientFault ? ApplicationFailure.retryable(error.message, 'CheckError') : error;
    });
    const readings: Reading[] = Array.isArray(found) ? found : [];
    if (readings.reduce((bytes, { packed = '' }) => bytes + packed.length, 0) > MAX_SNAPSHOT_BYTES) {
      throw ApplicationFailure.nonRetryable('the baseline is over 1 MiB, compressed; watch fewer files or tests');
    }
    return found;
  }

  const forAuthor = <Result>(work: (checker: Checker) => Promise<Result>): Promise<Result> =>
    asDryRun(() => withHeartbeats(() => work({ ...worker, cancelled: cancelled(), isLastTry: true })));

  return {
    inspectWorkspace: (request) => withHeartbeats(() => inspectWorkspace(settings, request, cancelled())),
    runChecks: (request) => inRound(request, (checker) => runChecks(checker, request)),
    checkCommit: (request, head) => inRound(request, (checker) => checkCommit(checker, request, head)),
    async readResultFields(result, wanted) {
      const text = await readResultText(worker, result);
      return text === null ? undefined : readResultFields(text, wanted);
    },
    readJudgedFiles: (workspace, paths, commit) =>
      withHeartbeats(() => readJudgedFiles(settings, workspace, paths, commit ?? undefined)),

    probeDatabase: (request) =>
      forAuthor((checker) => tryDatabaseCheats(checker, request, catalogReader(databases.sources))),
    probeFiles: (request) => forAuthor((checker) => tryFileCheats(checker, request)),
    readWorkspace: (question) => forAuthor(() => readWorkspace(settings, question, cancelled())),
  };
}
