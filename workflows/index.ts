export { probe, readWorkspace } from './authoring.ts';
export { baseline, dryRun, tryAcceptanceTests } from './checks.ts';
export { routine } from './routine.ts';
export { rechecks, sweep } from './surveillance.ts';
export { task } from './task.ts';
