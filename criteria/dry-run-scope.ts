// Lets the pools of threads tell a dry run from a verdict, without a field in the context that plug-ins see.
import { AsyncLocalStorage } from 'node:async_hooks';

const scope = new AsyncLocalStorage<true>();

export function asDryRun<Result>(work: () => Result): Result {
  return scope.run(true, work);
}

export function isDryRun(): boolean {
  return scope.getStore() ?? false;
}
