import type { Finding } from '../core/task/criteria.ts';
import { type CheckedLocation, checkedLocationOf } from '../core/task/verdict.ts';
import type { WorkspaceRef } from '../core/task/workspace.ts';
import { isFinding } from '../criteria/define.ts';
import { readStart, withFile } from '../criteria/files/files.ts';
import { gitStateOf } from '../criteria/files/git.ts';
import { findFolder, findWorkspace, type Roots } from '../criteria/files/workspace.ts';
import type { Evidence } from '../criteria/judge/judge.ts';
import { withHeartbeats } from './timing.ts';

/** The total for all evidence files of one criterion. */
const MAX_EVIDENCE_BYTES = 128 * 1024;

export interface Inspection extends CheckedLocation {
  /** Why this worker may not read the folder. */
  refusal: string | null;
  /** The folder does not exist. */
  missing?: boolean;
  /** The time of the inspection, by the clock of the machine that has the files. */
  at?: number;
}

/** Activities, other than the checks, that must run on the machine that has the files. */
export interface WorkspaceActivities {
  inspectWorkspace(workspace: WorkspaceRef): Promise<Inspection>;
  readEvidence(workspace: WorkspaceRef, paths: string[]): Promise<Evidence[] | Finding>;
}

export function workspaceActivities(roots: Roots): WorkspaceActivities {
  return {
    inspectWorkspace: (workspace) =>
      withHeartbeats(async () => {
        const found = await findWorkspace(roots, workspace);
        const at = Date.now();
        if (isFinding(found)) {
          const missing = found.status === 'fail';
          return { ...checkedLocationOf({}), refusal: missing ? null : found.observed, missing, at };
        }
        const { folder, chosenByAgent } = found;
        return { git: await gitStateOf(folder), folder, folder_chosen_by_agent: chosenByAgent, refusal: null, at };
      }),

    readEvidence: (workspace, paths) =>
      withHeartbeats(async () => {
        const folder = await findFolder(roots, workspace);
        const sizes = await Promise.all(paths.map((path) => withFile(folder, path, async (_, { size }) => size)));
        const share = largestShare(sizes.filter((size) => typeof size === 'number'));
        const evidence: Evidence[] = [];
        for (const path of paths) {
          const item = await withFile(folder, path, async (file, { size }): Promise<Evidence> => {
            return { label: `the file ${path}`, text: await readStart(file, share), cut: size > share };
          });
          if (isFinding(item)) return { ...item, observed: `the evidence ${path}: ${item.observed}` };
          evidence.push(item);
        }
        return evidence;
      }),
  };
}

/** The byte limit per file. Small files leave their unused share to the larger files. */
function largestShare(sizes: number[]): number {
  let remaining = MAX_EVIDENCE_BYTES;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(remaining / (sizes.length - index));
    if (size > share || index === sizes.length - 1) return share;
    remaining -= size;
  }
  return remaining;
}
