import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { refuse } from '../core/errors.ts';
import { DEFAULT_POLICY, type Policy } from '../core/policy.ts';
import { durationMs } from '../core/time.ts';
import type { Environment } from '../operations/settings.ts';

export interface WorkerSettings {
  workspaceRoot: string;
  policy: Policy;
}

export function readWorkerSettings(env: Environment, workspace?: string): WorkerSettings {
  const workspaceRoot = resolve(workspace ?? (env.COUNTERSIGN_WORKSPACE || '.'));
  if (!statSync(workspaceRoot, { throwIfNoEntry: false })?.isDirectory()) {
    refuse('invalid', `The workspace ${workspaceRoot} is not a folder. Create it, or name another with --workspace.`);
  }
  const { COUNTERSIGN_RECHECK_AFTER: pauses, COUNTERSIGN_MAX_CLAIM: maxClaim } = env;
  return {
    workspaceRoot,
    policy: {
      recheck_after_ms: pauses
        ? pauses.split(',').map((pause) => duration('COUNTERSIGN_RECHECK_AFTER', pause))
        : DEFAULT_POLICY.recheck_after_ms,
      max_claim_ms: maxClaim ? duration('COUNTERSIGN_MAX_CLAIM', maxClaim) : DEFAULT_POLICY.max_claim_ms,
    },
  };
}

function duration(variable: string, text: string): number {
  const ms = durationMs(text.trim());
  return ms > 0
    ? ms
    : refuse('invalid', `${variable}: "${text}" is not a duration with its unit, such as 90s or 1.5h.`);
}
