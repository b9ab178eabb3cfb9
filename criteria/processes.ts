import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { execa } from 'execa';

/** Signals the process group of a child that was spawned `detached`. */
export function signalGroup({ pid }: Pick<ChildProcess, 'pid'>, signal: NodeJS.Signals): void {
  try {
    process.kill(-(pid as number), signal);
  } catch {
    // Every process in the group has already exited.
  }
}

/** The PATH for what the worker itself runs. `npx` and virtual environments add folders that a command can write. */
export function trustedPath(): string {
  const isProjects = (folder: string): boolean =>
    folder.includes('/node_modules/') || existsSync(join(folder, '../pyvenv.cfg'));
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.filter((folder) => isAbsolute(folder) && !isProjects(folder)).join(delimiter);
}

export function findProgram(name: string): string | undefined {
  const folders = trustedPath().split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
}

export async function hasCommand(name: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const options = { env, extendEnv: false, reject: false };
  return !(await execa('/bin/sh', ['-c', 'command -v "$1"', 'sh', name], options)).failed;
}

/** A negative id stands for a process group. */
export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
