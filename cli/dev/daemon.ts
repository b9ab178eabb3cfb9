import { type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CountersignError, messageOf, refuse } from '../../core/errors.ts';
import { livePid, writePidFile } from '../../runtime/programs/pid-file.ts';

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 10_000;
const POLL_MS = 50;

type DaemonName = 'postgres' | 'temporal';

export interface Daemon {
  pid: number;
  /** Rejects when the process ends, with the last lines of its log. */
  ended: Promise<never>;
  stop(): Promise<void>;
}

interface DaemonSpec {
  name: DaemonName;
  folder: string;
  program: string;
  args: string[];
  options: SpawnOptions;
  /** Rejects until the daemon is ready. */
  probe(): Promise<unknown>;
}

export async function startDaemon(spec: DaemonSpec, interrupted: AbortSignal): Promise<Daemon> {
  const { name, folder } = spec;
  const logFile = join(folder, `${name}.log`);
  const log = openSync(logFile, 'w');
  // A separate process group, so that Ctrl-C does not stop the daemon before the worker has disconnected.
  const child = spawn(spec.program, spec.args, { ...spec.options, detached: true, stdio: ['ignore', log, log] });
  closeSync(log);
  if (child.pid !== undefined) writePidFile(pidFile(folder, name), child.pid);

  // Stops the daemon if this process crashes, or exits without calling `stop`.
  const stopOnExit = (): boolean => child.kill('SIGINT');
  process.once('exit', stopOnExit);
  child.once('exit', () => process.off('exit', stopOnExit));

  const ended = once(child, 'exit').then(([code, signal]) => {
    const tail = readFileSync(logFile, 'utf8').slice(-600).trim();
    throw new CountersignError(
      'unavailable',
      `${name} has ended (${signal ?? `exit code ${code}`}). The end of ${logFile}: ${tail}`,
    );
  });
  const stop = async (): Promise<void> => {
    await stopDaemon(folder, name);
    await ended.catch(() => {});
  };

  try {
    const giveUpAt = Date.now() + START_TIMEOUT_MS;
    for (;;) {
      const probeError = await Promise.race([ended, spec.probe().then(() => undefined, messageOf)]);
      if (probeError === undefined) return { pid: child.pid as number, ended, stop };
      if (Date.now() > giveUpAt) refuse('unavailable', `${name} did not become ready (${probeError}). See ${logFile}`);
      await sleep(POLL_MS, undefined, { signal: interrupted });
    }
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Ends the process that this folder's pid file names, which may be left over from a `dev` that was killed. */
export async function stopDaemon(folder: string, name: DaemonName): Promise<void> {
  const file = pidFile(folder, name);
  // To Postgres, SIGINT means a fast and clean shutdown, where SIGTERM would wait for its clients.
  for (const signal of ['SIGINT', 'SIGKILL']) {
    const pid = livePid(file);
    if (pid === undefined) break;
    process.kill(pid, signal);
    const giveUpAt = Date.now() + STOP_TIMEOUT_MS;
    while (livePid(file) !== undefined && Date.now() < giveUpAt) await sleep(POLL_MS);
  }
  rmSync(file, { force: true });
}

function pidFile(folder: string, name: DaemonName): string {
  return join(folder, `${name}.pid`);
}
