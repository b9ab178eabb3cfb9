import type { Criterion } from '../../core/contract/criteria.ts';
import type { Finding } from '../../core/criteria.ts';
import type { CheckContext } from './checker.ts';
import { fileExists } from './file-exists.ts';
import { noError } from './no-error.ts';
import { resultContains } from './result-contains.ts';
import { sqlCount } from './sql-count.ts';

export async function examine(criterion: Criterion, context: CheckContext): Promise<Finding> {
  switch (criterion.type) {
    case 'sql_count':
      return sqlCount(criterion, context);
    case 'result_contains':
      return resultContains(criterion, context);
    case 'no_error':
      return noError(criterion, context);
    case 'file_exists':
      return fileExists(criterion, context);
    default:
      // A newer server may know types that this worker does not.
      return { status: 'error', observed: `this worker cannot check ${criterion.type}` };
  }
}
