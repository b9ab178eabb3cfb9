export { dryRun } from './checks.ts';
export { task } from './task.ts';
