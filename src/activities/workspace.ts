import type { GitState } from '../core/contract/responses.ts';
import type { Finding } from '../core/criteria.ts';
import type { Place } from '../core/place.ts';
import { isFinding } from './criteria/checker.ts';
import { readStart, withFile } from './criteria/tools/files.ts';
import { gitStateOf } from './criteria/tools/git.ts';
import { findWorkspace } from './criteria/tools/workspace.ts';
import { withHeartbeats } from './heartbeats.ts';
import type { Exhibit } from './judge/case.ts';

/** Shared between the files of one criterion. */
const MAX_EVIDENCE_BYTES = 128 * 1024;

export interface Inspection {
  git: GitState | null;
  /** Why this worker may not look there. */
  refusal: string | null;
}

/** What has to run on the machine that has the files, besides the checks themselves. */
export interface WorkspaceActivities {
  inspectWorkspace(place: Place): Promise<Inspection>;
  readEvidence(place: Place, paths: string[]): Promise<Exhibit[] | Finding>;
}

export function workspaceActivities(root: string): WorkspaceActivities {
  return {
    inspectWorkspace: (place) =>
      withHeartbeats(async () => {
        const folder = await findWorkspace(root, place);
        if (typeof folder === 'string') return { git: await gitStateOf(folder), refusal: null };
        return { git: null, refusal: folder.status === 'error' ? folder.observed : null };
      }),

    readEvidence: (place, paths) =>
      withHeartbeats(async () => {
        const folder = await findWorkspace(root, place);
        const exhibits: Exhibit[] = [];
        let room = MAX_EVIDENCE_BYTES;
        for (const [index, path] of paths.entries()) {
          const share = Math.floor(room / (paths.length - index));
          const exhibit = await withFile(folder, path, async (file, { size }): Promise<Exhibit> => {
            room -= Math.min(size, share);
            return { label: `the file ${path}`, text: await readStart(file, share), cut: size > share };
          });
          if (isFinding(exhibit)) return { ...exhibit, observed: `the evidence ${path}: ${exhibit.observed}` };
          exhibits.push(exhibit);
        }
        return exhibits;
      }),
  };
}
