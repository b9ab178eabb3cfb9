// The processes of a cluster, and the signals that a supervisor or an accident can send them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { messageOf } from '../core/errors.ts';

/** How long a process has to end after SIGTERM or SIGINT, before it gets SIGKILL. */
const GRACE_MS = 15_000;

export interface Process {
  pid: number;
  /** Rejects when the process exits, with the end of its log. */
  ended: Promise<never>;
  stop(): Promise<unknown>;
}

/** A process that can be ended and started again, with the same ports and data. */
export interface Part {
  readonly pid: number;
  readonly isRunning: boolean;
  /** While this is true, an exit is not recorded as a crash. `start` resets it. */
  mayExit: boolean;
  start(): Promise<void>;
  /** Sends SIGKILL to the process and all its descendants. */
  kill(): Promise<void>;
  /** Sends SIGTERM to the process and all its descendants, as systemd does, and SIGKILL if it does not end. */
  terminate(): Promise<void>;
  /** Freezes the process and all its descendants, and returns the function that lets them continue. */
  pause(): Promise<() => void>;
  stop(): Promise<unknown>;
}

export async function startPart(launch: () => Promise<Process>, crashes: string[]): Promise<Part> {
  let current: Process;
  let isRunning = false;
  let exited: Promise<void>;

  /** The process is frozen first, so that it starts no more children while they are listed. */
  async function freeze(): Promise<number[]> {
    if (!isRunning) return [];
    signal([current.pid], 'SIGSTOP');
    return familyOf(current.pid);
  }

  async function killAfterGrace(ending: Promise<unknown>): Promise<void> {
    await Promise.race([ending, sleep(GRACE_MS, null, { ref: false })]);
    await part.kill();
  }

  const part: Part = {
    get pid() {
      return current.pid;
    },
    get isRunning() {
      return isRunning;
    },
    mayExit: false,
    async start() {
      current = await launch();
      [isRunning, part.mayExit] = [true, false];
      exited = current.ended.catch((error) => {
        isRunning = false;
        if (!part.mayExit) crashes.push(messageOf(error));
      });
    },
    async kill() {
      part.mayExit = true;
      signal(await freeze(), 'SIGKILL');
      await exited;
    },
    async terminate() {
      part.mayExit = true;
      const family = await freeze();
      signal(family, 'SIGTERM');
      signal(family, 'SIGCONT');
      await killAfterGrace(exited);
    },
    async pause() {
      const family = await freeze();
      signal(family, 'SIGSTOP');
      return () => signal(family, 'SIGCONT');
    },
    stop() {
      part.mayExit = true;
      return killAfterGrace(current.stop());
    },
  };
  await part.start();
  return part;
}

/** The process and its descendants. A process group would miss Postgres's backends and a worker's commands. */
async function familyOf(pid: number): Promise<number[]> {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { lines: true, detached: true });
  const processes = stdout.map((line) => line.trim().split(/\s+/).map(Number) as [number, number]);
  const family = [pid];
  for (const member of family) for (const [child, parent] of processes) if (parent === member) family.push(child);
  return family;
}

function signal(pids: number[], name: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}

/** `CLUSTER_LOG=<file>` keeps what these processes log. */
export async function startNode(name: string, args: string[], env: NodeJS.ProcessEnv): Promise<Process> {
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'pipe'], detached: true });
  let tail = '';
  const ended = once(child, 'exit').then(() => Promise.reject(new Error(`The ${name} has ended: ${tail}`)));
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        tail = (tail + chunk).slice(-2000);
        if (process.env.CLUSTER_LOG) appendFileSync(process.env.CLUSTER_LOG, chunk);
        if (String(chunk).includes('started')) resolve();
      });
    }
    ended.catch(reject);
  });
  return { pid: child.pid as number, ended, stop: async () => child.kill('SIGINT') && ended.catch(() => {}) };
}
