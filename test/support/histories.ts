import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { WORKFLOW_BUNDLE } from '../../workers/pollers.ts';

const SAVED = new URL('../compat/histories/', import.meta.url);
/** The histories of users' workflows that call `countersign/workflow`. */
export const DELEGATING = new URL('delegating/', SAVED);

/** Pairs of a file's name and its JSON. */
export function savedHistories(folder = SAVED) {
  const files = readdirSync(folder).filter((file) => file.endsWith('.json'));
  return files.map((file) => [file, readFileSync(new URL(file, folder), 'utf8')]);
}

export const replay = (history) => Worker.runReplayHistory({ workflowBundle: { codePath: WORKFLOW_BUNDLE } }, history);

// historyToJSON needs Temporal's packages to share one protobufjs, which is why package.json names it.
/** With `SAVE_HISTORIES=<version>`, adds a history to those that every later version has to replay. */
export function save(name, history, folder = SAVED) {
  const label = process.env.SAVE_HISTORIES;
  if (!label) return;
  const anonymous = (key, value) =>
    ['identity', 'stackTrace', 'workerVersion', 'binaryChecksum'].includes(key) ? undefined : value;
  const json = JSON.stringify(JSON.parse(historyToJSON(history), anonymous)).replace(/\d+@[\w.-]+/g, 'worker');
  writeFileSync(new URL(`${label}-${name}.json`, folder), `${json}\n`);
}
