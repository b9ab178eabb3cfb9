import { ApplicationFailure } from '@temporalio/activity';
import { CountersignError, HTTP_STATUS } from '../core/errors.ts';
import type { DelegationActivities } from '../core/task/delegation.ts';
import { delegateTask, subscribeToTask } from '../operations/tasks/delegation.ts';
import type { Services } from '../runtime/services.ts';

/** Users' workflows schedule these on Countersign's task queue, through "countersign/workflow". */
export function delegationActivities(services: Services): DelegationActivities {
  return {
    delegateTask: (task, subscriber) => delegateTask(services, task, subscriber).catch(failIfRefused),
    subscribeToTask: (id, subscriber) => subscribeToTask(services, id, subscriber).catch(failIfRefused),
  };
}

/** A refusal is for the workflow to handle. Temporal retries anything else, such as an outage. */
function failIfRefused(error: unknown): never {
  const isRefusal = error instanceof CountersignError && HTTP_STATUS[error.code] < 500;
  throw isRefusal ? ApplicationFailure.nonRetryable(error.message, error.code) : error;
}
