import { execFileSync } from 'node:child_process';
import { linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

/** Pids are reused, so a process is known by its start time too. */
export interface ProcessIdentity {
  pid: number;
  born: string | undefined;
}

export function identifyProcess(pid: number): ProcessIdentity {
  return { pid, born: startTimeOf(pid) };
}

export function isRunning({ pid, born }: ProcessIdentity): boolean {
  return born !== undefined && startTimeOf(pid) === born;
}

export function writePidFile(file: string, pid: number): void {
  writeFileSync(file, JSON.stringify(identifyProcess(pid)));
}

/** The pid in the file, if that process is still running. */
export function livePid(file: string): number | undefined {
  try {
    const recorded: ProcessIdentity = JSON.parse(readFileSync(file, 'utf8'));
    return isRunning(recorded) ? recorded.pid : undefined;
  } catch {
    return undefined;
  }
}

/** Takes a lock that is released when this process ends, even if it is killed. */
export function tryLock(file: string): { release(): void } | { heldBy: number } {
  const mine = `${file}.${process.pid}`;
  writePidFile(mine, process.pid);
  try {
    // Creating a hard link is atomic, and fails if the name is taken.
    linkSync(mine, file);
    return { release: () => rmSync(file, { force: true }) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    rmSync(mine);
  }
  const heldBy = livePid(file);
  if (heldBy !== undefined) return { heldBy };
  // If two processes find the lock stale, the slower must not remove the lock that the faster has just taken.
  const takeover = tryLock(`${file}.takeover`);
  if ('heldBy' in takeover) return takeover;
  if (livePid(file) === undefined) rmSync(file, { force: true });
  takeover.release();
  return tryLock(file);
}

/** Undefined for a process that has ended, even if nothing has reaped it yet, as happens in containers. */
function startTimeOf(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux') {
      const [, state, started] =
        /^(\S+)\s+(.+)/.exec(execFileSync('ps', ['-o', 'stat=,lstart=', '-p', `${pid}`], { encoding: 'utf8' })) ?? [];
      return state?.startsWith('Z') ? undefined : started;
    }
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return state === 'Z' ? undefined : `${boot} ${fields[18]}`;
  } catch {
    return undefined;
  }
}
