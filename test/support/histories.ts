import { writeFileSync } from 'node:fs';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { WORKFLOW_BUNDLE } from '../../workers/pollers.ts';

export const SAVED = new URL('../compat/histories/', import.meta.url);

export const replay = (history) => Worker.runReplayHistory({ workflowBundle: { codePath: WORKFLOW_BUNDLE } }, history);

// historyToJSON needs Temporal's packages to share one protobufjs, which is why package.json names it.
/** With `SAVE_HISTORIES=<version>`, adds a history to those that every later version has to replay. */
export function save(name, history) {
  const label = process.env.SAVE_HISTORIES;
  if (!label) return;
  const anonymous = (key, value) =>
    ['identity', 'stackTrace', 'workerVersion', 'binaryChecksum'].includes(key) ? undefined : value;
  const json = JSON.stringify(JSON.parse(historyToJSON(history), anonymous)).replace(/\d+@[\w.-]+/g, 'worker');
  writeFileSync(new URL(`${label}-${name}.json`, SAVED), `${json}\n`);
}
