import type { Applied } from '../../core/contract/definitions.ts';
import type { Job } from '../../core/task/task.ts';
import { newTask } from '../../core/task/task.ts';
import type { Services } from '../../runtime/services.ts';
import { cheatWarnings } from '../probe/warnings.ts';
import { validateCommitTerms, validateCriteria } from '../tasks/validation.ts';

/** What `apply` will do about one task or routine. */
export interface Planned extends Applied {
  /** Does it, and returns any further warnings. Absent if there is nothing to write. */
  write?(): Promise<string[]>;
}

/** Validates a definition as its creation would. Returns it with its criteria's traits, and the warnings. */
export async function validateJob(
  services: Services,
  id: string,
  given: Job,
): Promise<{ job: Job; warnings: string[] }> {
  const { stored, warnings } = await validateCriteria(services, id, given.criteria, given.params);
  const job = { ...given, criteria: stored };
  validateCommitTerms(job);
  return { job, warnings: [...warnings, ...(await cheatWarnings(services, newTask(id, job, Date.now())))] };
}
