// The activities that look at the world. A runner has these, and no others.
import { ApplicationFailure, Context } from '@temporalio/activity';
import type { TrialOutcome } from '../core/task/acceptance.ts';
import type { CheckRequest } from '../core/task/check-request.ts';
import type { Finding } from '../core/task/criteria.ts';
import { TRIES_PER_ROUND } from '../core/task/policy.ts';
import { type ResultFields, readResultFields } from '../core/task/result-fields.ts';
import type { Reading } from '../core/task/round.ts';
import type { ProbeRequest, Trial } from '../core/task/trials.ts';
import type { HeldFolder, WorkspaceRef } from '../core/task/workspace.ts';
import type { Evidence } from '../criteria/judge/judge.ts';
import { asDryRun } from '../criteria/thread.ts';
import { tryAcceptanceTests } from '../operations/checks/acceptance-trial.ts';
import { checkCommit } from '../operations/checks/check-commit.ts';
import { type EvidenceKeeper, keepEvidence, keepObstacle, keepPatch } from '../operations/checks/evidence.ts';
import { type Inspection, type InspectionRequest, inspectWorkspace } from '../operations/checks/inspect.ts';
import { buildJudgedFiles, readJudgedFiles } from '../operations/checks/judged-files.ts';
import { type Checker, readResultText, runChecks, TransientFault } from '../operations/checks/run-checks.ts';
import { findSharers } from '../operations/checks/shared-folders.ts';
import { readWorkspace, type WorkspaceAnswer, type WorkspaceQuestion } from '../operations/drafts/workspace-files.ts';
import { catalogReader, tryDatabaseCheats } from '../operations/probe/database.ts';
import { tryFileCheats } from '../operations/probe/files.ts';
import { withHeartbeats } from './heartbeats.ts';

export type { WorkspaceAnswer, WorkspaceQuestion };

/** The patch stays on the machine that read it, and only its id goes on. */
export type KeptInspection = Omit<Inspection, 'patch'> & { patch_id?: string | undefined };

/** Half of Temporal's payload size limit. */
const MAX_SNAPSHOT_BYTES = 1024 * 1024;

export interface CheckActivities {
  inspectWorkspace(request: InspectionRequest & Pick<CheckRequest, 'evidence_of'>): Promise<KeptInspection>;
  runChecks(request: CheckRequest): Promise<Reading[] | Finding>;
  /** One activity for the whole checkout, since the next one might run on a worker that does not have it. */
  checkCommit(request: CheckRequest, head: string): Promise<Reading[] | Finding>;
  tryAcceptanceTests(request: CheckRequest, words: string): Promise<TrialOutcome | Finding>;
  /** Runs on a worker, for checks and judged files on a runner. */
  readResultFields(result: CheckRequest['result'], wanted: string[]): Promise<ResultFields | undefined>;
  readJudgedFiles(workspace: WorkspaceRef, paths: string[], commit?: string): Promise<Evidence[] | Finding>;
  buildJudgedFiles(request: CheckRequest, paths: string[], head: string): Promise<Evidence[] | Finding>;
  findSharers(workspace: WorkspaceRef, others: HeldFolder[], changed: string[]): Promise<string[]>;

  probeDatabase(request: ProbeRequest): Promise<Trial[]>;
  probeFiles(request: ProbeRequest): Promise<Trial[]>;
  readWorkspace(question: WorkspaceQuestion): Promise<WorkspaceAnswer | Finding>;
}

export function checkActivities(worker: Omit<Checker, 'cancelled' | 'isLastTry'> & EvidenceKeeper): CheckActivities {
  const { settings, databases } = worker;
  const cancelled = (): AbortSignal => Context.current().cancellationSignal;

  async function inRound(
    request: CheckRequest,
    work: (checker: Checker) => Promise<Reading[] | Finding>,
  ): Promise<Reading[] | Finding> {
    const isLastTry = Context.current().info.attempt >= TRIES_PER_ROUND;
    const checker = { ...worker, cancelled: cancelled(), isLastTry };
    const run = (): Promise<Reading[] | Finding> =>
      withHeartbeats(async () => {
        const found = await work(checker);
        return Array.isArray(found) ? keepEvidence(worker, request, found) : keepObstacle(worker, request, found);
      });
    const found = await (request.purpose === 'dry run' ? asDryRun(run) : run()).catch((error) => {
      throw error instanceof TransientFault ? ApplicationFailure.retryable(error.message, 'CheckError') : error;
    });
    return Array.isArray(found) ? withinSnapshotLimit(found) : found;
  }

  const forAuthor = <Result>(work: (checker: Checker) => Promise<Result>): Promise<Result> =>
    asDryRun(() => withHeartbeats(() => work({ ...worker, cancelled: cancelled(), isLastTry: true })));

  return {
    inspectWorkspace: (request) =>
      withHeartbeats(async () => {
        const { patch, ...inspection } = await inspectWorkspace(settings, request, cancelled());
        const { evidence_of: owner } = request;
        return { ...inspection, patch_id: patch && owner && (await keepPatch(worker, owner, patch)) };
      }),
    runChecks: (request) => inRound(request, (checker) => runChecks(checker, request)),
    checkCommit: (request, head) => inRound(request, (checker) => checkCommit(checker, request, head)),
    tryAcceptanceTests: (request, words) => forAuthor((checker) => tryAcceptanceTests(checker, request, words)),
    async readResultFields(result, wanted) {
      const text = await readResultText(worker, result);
      return text === null ? undefined : readResultFields(text, wanted);
    },
    readJudgedFiles: (workspace, paths, commit) =>
      withHeartbeats(() =>
        readJudgedFiles({ settings, cancelled: cancelled() }, workspace, paths, commit ?? undefined),
      ),
    buildJudgedFiles: (request, paths, head) =>
      withHeartbeats(async () => {
        const files = await buildJudgedFiles(
          { ...worker, cancelled: cancelled(), isLastTry: true },
          request,
          paths,
          head,
        );
        return Array.isArray(files) ? files : keepObstacle(worker, request, files);
      }),
    findSharers: (workspace, others, changed) =>
      withHeartbeats(() => findSharers(settings, workspace, others, changed)),

    probeDatabase: (request) =>
      forAuthor((checker) => tryDatabaseCheats(checker, request, catalogReader(databases.sources))),
    probeFiles: (request) => forAuthor((checker) => tryFileCheats(checker, request)),
    readWorkspace: (question) => forAuthor(() => readWorkspace(settings, question, cancelled())),
  };
}

/** The largest snapshots become errors that no retry can cure, until the others fit in the activity's result. */
function withinSnapshotLimit(readings: Reading[]): Reading[] {
  const sizeOf = ({ packed = '' }: Reading): number => packed.length;
  if (readings.reduce((bytes, reading) => bytes + sizeOf(reading), 0) <= MAX_SNAPSHOT_BYTES) return readings;
  const largest = readings.reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a));
  const observed = 'the baseline is over 1 MiB, compressed; watch fewer files or tests';
  const refused: Reading = {
    ...largest,
    packed: undefined,
    check: { ...largest.check, status: 'error', observed, lasting: true },
  };
  return withinSnapshotLimit(readings.map((reading) => (reading === largest ? refused : reading)));
}
