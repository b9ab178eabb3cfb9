import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseCron } from '../core/contract/cron.ts';
import { messageOf, refuse } from '../core/errors.ts';
import { DEFAULT_POLICY, type Policy } from '../core/policy.ts';
import { durationSetting } from '../core/time.ts';
import type { Environment } from '../operations/settings.ts';

export interface WorkerSettings {
  workspaceRoot: string;
  policy: Policy;
  surveillanceCron: string;
}

export function readWorkerSettings(env: Environment, workspace?: string): WorkerSettings {
  const workspaceRoot = resolve(workspace ?? (env.COUNTERSIGN_WORKSPACE || '.'));
  if (!statSync(workspaceRoot, { throwIfNoEntry: false })?.isDirectory()) {
    refuse(
      'invalid',
      `The workspace ${workspaceRoot} is not a folder. Create it, or name another with --workspace or COUNTERSIGN_WORKSPACE.`,
    );
  }
  const { COUNTERSIGN_RECHECK_AFTER: pauses, COUNTERSIGN_MAX_CLAIM: maxClaim } = env;
  return {
    workspaceRoot,
    surveillanceCron: readCron(env.COUNTERSIGN_SURVEILLANCE_CRON || '0 */6 * * *'),
    policy: {
      recheck_after_ms: pauses
        ? pauses.split(',').map((pause) => durationSetting('COUNTERSIGN_RECHECK_AFTER', pause))
        : DEFAULT_POLICY.recheck_after_ms,
      max_claim_ms: maxClaim ? durationSetting('COUNTERSIGN_MAX_CLAIM', maxClaim) : DEFAULT_POLICY.max_claim_ms,
    },
  };
}

function readCron(cron: string): string {
  try {
    parseCron(cron);
    return cron;
  } catch (error) {
    refuse('invalid', `COUNTERSIGN_SURVEILLANCE_CRON: ${messageOf(error)}.`);
  }
}
