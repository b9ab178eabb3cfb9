import type { Finding } from '../core/task/criteria.ts';
import { type Scope, scopeOf } from '../core/task/verdict.ts';
import type { WorkspaceRef } from '../core/task/workspace.ts';
import { isFinding } from '../criteria/define.ts';
import { readStart, withFile } from '../criteria/files/files.ts';
import { gitStateOf } from '../criteria/files/git.ts';
import { findFolder, findWorkspace, type Roots } from '../criteria/files/workspace.ts';
import type { Evidence } from '../criteria/judge/judge.ts';
import { withHeartbeats } from './timing.ts';

/** Shared between the files of one criterion. */
const MAX_EVIDENCE_BYTES = 128 * 1024;

export interface Inspection extends Scope {
  /** Why this worker may not look there. */
  refusal: string | null;
  /** The folder does not exist. */
  missing?: boolean;
  /** When this was, by the clock of the machine that has the files. */
  at?: number;
}

/** What has to run on the machine that has the files, besides the checks themselves. */
export interface WorkspaceActivities {
  inspectWorkspace(place: WorkspaceRef): Promise<Inspection>;
  readEvidence(place: WorkspaceRef, paths: string[]): Promise<Evidence[] | Finding>;
}

export function workspaceActivities(roots: Roots): WorkspaceActivities {
  return {
    inspectWorkspace: (place) =>
      withHeartbeats(async () => {
        const found = await findWorkspace(roots, place);
        const at = Date.now();
        if (isFinding(found)) {
          const missing = found.status === 'fail';
          return { ...scopeOf({}), refusal: missing ? null : found.observed, missing, at };
        }
        const { folder, chosenByAgent } = found;
        return { git: await gitStateOf(folder), folder, folder_chosen_by_agent: chosenByAgent, refusal: null, at };
      }),

    readEvidence: (place, paths) =>
      withHeartbeats(async () => {
        const folder = await findFolder(roots, place);
        const sizes = await Promise.all(paths.map((path) => withFile(folder, path, async (_, { size }) => size)));
        const share = largestShare(sizes.filter((size) => typeof size === 'number'));
        const exhibits: Evidence[] = [];
        for (const path of paths) {
          const exhibit = await withFile(folder, path, async (file, { size }): Promise<Evidence> => {
            return { label: `the file ${path}`, text: await readStart(file, share), cut: size > share };
          });
          if (isFinding(exhibit)) return { ...exhibit, observed: `the evidence ${path}: ${exhibit.observed}` };
          exhibits.push(exhibit);
        }
        return exhibits;
      }),
  };
}

/** The most that one file may take. Smaller files leave the rest of their share to the larger ones. */
function largestShare(sizes: number[]): number {
  let room = MAX_EVIDENCE_BYTES;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(room / (sizes.length - index));
    if (size > share || index === sizes.length - 1) return share;
    room -= size;
  }
  return room;
}
