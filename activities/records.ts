import type { VerifiedCommit } from '../core/contract/git.ts';
import type { Work } from '../core/task/commit.ts';
import type { Reading } from '../core/task/round.ts';
import type { HeldFolder } from '../core/task/workspace.ts';
import { findTestFiles } from '../store/acceptance.ts';
import { findPassedChecks, findUnrelatedAt, savePassedChecks } from '../store/commits.ts';
import type { Database } from '../store/database.ts';
import { listHeldFolders } from '../store/folders.ts';
import { findSnapshot, insertSnapshot } from '../store/submissions.ts';

/** What a round keeps in the ledger beside its verdict. These run on a worker, since a runner has no database. */
export interface RecordActivities {
  storeSnapshot(packed: string): Promise<string>;
  readSnapshot(digest: string): Promise<string>;
  readTestFiles(rootId: string, digest: string): Promise<string>;
  /** Keeps a task's last dry run, so that its submission need not run the same tests again. Null if it did not pass. */
  saveDryRun(termsId: string, inputs: object, readings: Reading[] | null): Promise<void>;
  findDryRun(termsId: string, inputs: object): Promise<Reading[] | null>;
  findUnrelatedAt(work: Work): Promise<VerifiedCommit[]>;
  listHeldFolders(task: Parameters<typeof listHeldFolders>[1]): Promise<HeldFolder[]>;
}

export function recordActivities(db: Database): RecordActivities {
  return {
    storeSnapshot: (packed) => insertSnapshot(db, packed),
    readSnapshot: (digest) => findSnapshot(db, digest),
    readTestFiles: (rootId, digest) => findTestFiles(db, rootId, digest),
    saveDryRun: (termsId, inputs, readings) => savePassedChecks(db, termsId, inputs, readings),
    findDryRun: (termsId, inputs) => findPassedChecks(db, termsId, inputs),
    findUnrelatedAt: (work) => findUnrelatedAt(db, work),
    listHeldFolders: (task) => listHeldFolders(db, task),
  };
}
