import type { ChildProcess } from 'node:child_process';
import { execa } from 'execa';

/** Signals the process group of a child that was spawned `detached`. */
export function signalGroup({ pid }: Pick<ChildProcess, 'pid'>, signal: NodeJS.Signals): void {
  try {
    process.kill(-(pid as number), signal);
  } catch {
    // Every process in the group has already exited.
  }
}

export async function hasCommand(name: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const options = { env, extendEnv: false, reject: false };
  return !(await execa('/bin/sh', ['-c', 'command -v "$1"', 'sh', name], options)).failed;
}
