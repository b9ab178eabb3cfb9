import { execaSync } from 'execa';

/** A zombie has ended too. In a container nobody may ever reap it. */
export function hasEnded(pid) {
  return /^(Z|$)/.test(execaSync('ps', ['-o', 'stat=', '-p', `${pid}`], { reject: false }).stdout.trim());
}
