export { probe, readWorkspace } from './authoring.ts';
export { baseline, dryRun } from './checks.ts';
export { rechecks } from './rechecks.ts';
export { routine } from './routine.ts';
export { sweep } from './sweep.ts';
export { task } from './task.ts';
