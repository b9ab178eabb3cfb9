import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { WORKFLOW_BUNDLE } from '../../workers/pollers.ts';

export const replay = (history) => Worker.runReplayHistory({ workflowBundle: { codePath: WORKFLOW_BUNDLE } }, history);

/** The histories of users' workflows that call `countersign/workflow`, which every later version has to replay. */
const SAVED = new URL('../compat/histories/', import.meta.url);

/** Pairs of a file's name and its JSON. */
export function savedHistories() {
  return readdirSync(SAVED).map((file) => [file, readFileSync(new URL(file, SAVED), 'utf8')]);
}

// historyToJSON needs Temporal's packages to share one protobufjs, which is why package.json names it.
/** Adds a history if `SAVE_HISTORIES=<version>` is set. */
export function save(name, history) {
  const label = process.env.SAVE_HISTORIES;
  if (!label) return;
  const anonymous = (key, value) =>
    ['identity', 'stackTrace', 'workerVersion', 'binaryChecksum'].includes(key) ? undefined : value;
  const json = JSON.stringify(JSON.parse(historyToJSON(history), anonymous)).replace(/\d+@[\w.-]+/g, 'worker');
  writeFileSync(new URL(`${label}-${name}.json`, SAVED), `${json}\n`);
}
