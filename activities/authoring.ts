import { Context } from '@temporalio/activity';
import type { Finding } from '../core/task/criteria.ts';
import type { ProbeRequest, Trial } from '../core/task/trials.ts';
import { asDryRun } from '../criteria/dry-run-scope.ts';
import type { Checker } from '../operations/checks/run-checks.ts';
import { readWorkspace, type WorkspaceAnswer, type WorkspaceQuestion } from '../operations/drafts/workspace-files.ts';
import { catalogReader, tryDatabaseCheats } from '../operations/probe/database.ts';
import { tryFileCheats } from '../operations/probe/files.ts';
import { withHeartbeats } from './heartbeats.ts';

export type { WorkspaceAnswer, WorkspaceQuestion };

export interface AuthoringActivities {
  probeDatabase(request: ProbeRequest): Promise<Trial[]>;
  probeFiles(request: ProbeRequest): Promise<Trial[]>;
  readWorkspace(question: WorkspaceQuestion): Promise<WorkspaceAnswer | Finding>;
}

export function authoringActivities(worker: Omit<Checker, 'cancelled' | 'isLastTry'>): AuthoringActivities {
  const run = <Result>(work: (checker: Checker) => Promise<Result>): Promise<Result> =>
    asDryRun(() =>
      withHeartbeats(() => work({ ...worker, cancelled: Context.current().cancellationSignal, isLastTry: true })),
    );
  return {
    probeDatabase: (request) =>
      run((checker) => tryDatabaseCheats(checker, request, catalogReader(worker.databases.sources))),
    probeFiles: (request) => run((checker) => tryFileCheats(checker, request)),
    readWorkspace: (question) => run(({ settings, cancelled }) => readWorkspace(settings, question, cancelled)),
  };
}
