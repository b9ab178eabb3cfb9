import { Context } from '@temporalio/activity';
import type { Finding } from '../core/task/criteria.ts';
import type { WorkspaceRef } from '../core/task/workspace.ts';
import type { Evidence } from '../criteria/judge/judge.ts';
import type { Roots } from '../criteria/workspace/workspace.ts';
import { readEvidence } from '../operations/checks/evidence.ts';
import { type Inspection, type InspectionRequest, inspectWorkspace } from '../operations/checks/inspect.ts';
import { withHeartbeats } from './heartbeats.ts';

export type { Inspection };

/** Activities, other than the checks, that must run on the machine that has the files. */
export interface WorkspaceActivities {
  inspectWorkspace(request: InspectionRequest): Promise<Inspection>;
  readEvidence(workspace: WorkspaceRef, paths: string[], commit?: string): Promise<Evidence[] | Finding>;
}

export function workspaceActivities(roots: Roots): WorkspaceActivities {
  return {
    inspectWorkspace: (request) =>
      withHeartbeats(() => inspectWorkspace(roots, request, Context.current().cancellationSignal)),
    readEvidence: (workspace, paths, commit) =>
      withHeartbeats(() => readEvidence(roots, workspace, paths, commit ?? undefined)),
  };
}
