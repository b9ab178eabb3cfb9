import { type ChildProcess, spawn } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { signalGroup } from '../../criteria/processes.ts';
import { identifyProcess, isRunning, type ProcessIdentity } from '../../runtime/programs/pid-file.ts';
import { stateAt, stateFolder } from './state.ts';

// The agent's command has its own process group, so it would outlive a `run` that is killed with SIGKILL.

export const STOP_GRACE_MS = 5000;
const POLL_MS = 100;

/** `read` fails when the pipe from `run` closes without a line. */
const WATCHER = `read _ || { kill -TERM -"$1" && sleep ${STOP_GRACE_MS / 1000} && kill -KILL -"$1"; }`;

type RunningCommand = Record<'run' | 'command' | 'watcher', ProcessIdentity>;

/** Has the command's process group ended if this process dies. Call the result once the command has exited. */
export function endWithThisProcess(child: ChildProcess): () => void {
  const pid = child.pid as number;
  const watcher = spawn('/bin/sh', ['-c', WATCHER, 'sh', `${pid}`], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.on('error', () => {}).unref();
  (watcher.stdin as Socket).on('error', () => {}).unref();
  const file = join(stateFolder('commands'), `${process.pid}-${pid}`);
  stateAt<RunningCommand>(file).save({
    run: identifyProcess(process.pid),
    command: identifyProcess(pid),
    watcher: identifyProcess(watcher.pid ?? pid),
  });
  return () => {
    watcher.stdin.end('\n');
    rmSync(file, { force: true });
  };
}

/** Ends the commands of runs that were killed, so that none works beside the next. Their watchers may be slow, or dead. */
export async function endOrphans(): Promise<void> {
  const folder = stateFolder('commands');
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    const { run, command, watcher } = stateAt<RunningCommand>(file).last ?? {};
    if (!run || !command || !watcher || isRunning(run)) continue;
    // Once both have ended, the group's id may belong to something else.
    if (isRunning(command) || isRunning(watcher)) {
      console.error(`countersign: Ending process ${command.pid}, the command of a run that was killed.`);
      signalGroup(command, 'SIGTERM');
      for (let waited = 0; waited < STOP_GRACE_MS && hasProcesses(command.pid); waited += POLL_MS) await sleep(POLL_MS);
      signalGroup(command, 'SIGKILL');
    }
    rmSync(file, { force: true });
  }
}

function hasProcesses(group: number): boolean {
  try {
    return process.kill(-group, 0);
  } catch {
    return false;
  }
}
