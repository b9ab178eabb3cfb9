import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  isCancellation,
  setHandler,
} from '@temporalio/workflow';
import { awaitOutcome, delegate } from 'countersign/workflow';

export function delegateAll(options, tasks) {
  return Promise.all(
    tasks.map((task) => (typeof task === 'string' ? awaitOutcome(task, options) : delegate(task, options))),
  );
}

/** Continues as new, in the middle of its wait, whenever it gets the signal "renew". */
export async function renewing(options, task) {
  let renew = false;
  setHandler(defineSignal('renew'), () => {
    renew = true;
  });
  const outcome = await Promise.race([delegate(task, options), condition(() => renew)]);
  return outcome ?? continueAsNew(options, task);
}

export function impatient(options, task) {
  return CancellationScope.withTimeout('3s', () => delegate(task, options)).catch((error) =>
    isCancellation(error) ? 'gave up' : Promise.reject(error),
  );
}
