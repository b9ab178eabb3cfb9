import { randomInt } from 'node:crypto';
import { execaSync } from 'execa';

/** A command that sleeps for ten minutes, and that no other process has among its arguments. */
export const uniqueSleep = () => `sleep 600.${randomInt(1e9, 1e10)}`;

/** A sandbox has process ids of its own, so its processes are found by their arguments. */
export function isRunning(words) {
  return execaSync('ps', ['-A', '-ww', '-o', 'args=']).stdout.includes(words);
}

/** The processes below `pid`, at any depth. */
export function descendantsOf(pid) {
  const all = execaSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { lines: true }).stdout.map((line) => {
    const [, own, parent, args] = /^\s*(\d+)\s+(\d+)\s+(.*)/.exec(line) ?? [];
    return { pid: Number(own), parent: Number(parent), args };
  });
  const below = (outer) =>
    all.filter(({ parent }) => parent === outer).flatMap((child) => [child, ...below(child.pid)]);
  return below(pid);
}

/** A zombie has ended too. In a container nobody may ever reap it. */
export function hasEnded(pid) {
  return /^(Z|$)/.test(execaSync('ps', ['-o', 'stat=', '-p', `${pid}`], { reject: false }).stdout.trim());
}
