import { setTimeout as sleep } from 'node:timers/promises';
import type { Countersign, Task } from '../../client/index.ts';
import { isFinal } from '../../core/task/states.ts';
import { abort } from '../exit.ts';
import { latestFix } from './claims.ts';
import { retryDuringOutage, type WaitOptions } from './submission.ts';

const POLL_MS = 2000;

/** Returns the task, or its correction task, once it waits for nothing. Aborts if it would wait for ever. */
export async function waitForDependencies(client: Countersign, id: string, waiting: WaitOptions): Promise<Task> {
  let task: Task = await latestFix(client, id);
  for (let said = ''; task.waiting_for.length > 0 && !isFinal(task.state); ) {
    const cause = await retryDuringOutage(() => findFailedDependency(client, task, new Set()), waiting);
    if (cause) {
      const advice = `An operator can change that with "countersign task amend ${task.id} --depends-on".`;
      abort('not_ready', `${task.id} cannot start: it waits for ${cause}. ${advice}`);
    }
    const message = `countersign: ${task.id} waits for ${task.waiting_for.join(', ')}.`;
    if (message !== said) console.error(message);
    said = message;
    await sleep(POLL_MS, undefined, { signal: waiting.signal });
    task = await retryDuringOutage(() => latestFix(client, task.id), waiting);
  }
  return task;
}

/** Describes the chain of dependencies that leads to work that has ended unverified. */
async function findFailedDependency(client: Countersign, task: Task, seen: Set<string>): Promise<string | undefined> {
  for (const id of task.waiting_for) {
    if (seen.has(id)) continue;
    seen.add(id);
    const needed = await latestFix(client, id);
    if (needed.state === 'verified') continue;
    if (isFinal(needed.state)) return `${needed.id}, which is ${needed.state}`;
    const cause = await findFailedDependency(client, needed, seen);
    if (cause) return `${needed.id}, which waits for ${cause}`;
  }
  return undefined;
}
