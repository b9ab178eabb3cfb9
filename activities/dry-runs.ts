import type { Check } from '../core/contract/responses.ts';
import { findPassedChecks, savePassedChecks } from '../store/commits.ts';
import type { Database } from '../store/database.ts';

/** Keeps the checks of a task's last dry run, so that its submission need not run the same tests again. */
export interface DryRunActivities {
  /** `checks` is null if one did not pass. */
  saveDryRun(termsId: string, inputs: object, checks: Check[] | null): Promise<void>;
  findDryRun(termsId: string, inputs: object): Promise<Check[] | null>;
}

export function dryRunActivities(db: Database): DryRunActivities {
  return {
    saveDryRun: (termsId, inputs, checks) => savePassedChecks(db, termsId, inputs, checks),
    findDryRun: (termsId, inputs) => findPassedChecks(db, termsId, inputs),
  };
}
