import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from './product.ts';

/** A criterion whose command fails at once until `hold`, and from then on runs until `release`, and passes. */
export function heldCommand(workspace) {
  const name = unique('held');
  const path = (suffix) => join(workspace, `${name}.${suffix}`);
  const run = `test -e ${name}.hold
    id=${name}-$(od -An -N6 -tx1 /dev/urandom | tr -d ' ')
    exec sh -c 'echo $0 >> ${name}.runs; until test -e ${name}.go; do sleep 0.3; done' $id`;
  return {
    criterion: { type: 'command', run, shell: 'bash' },
    hold: () => writeFileSync(path('hold'), ''),
    release: () => writeFileSync(path('go'), ''),
    /** A word among the arguments of each run that was held. */
    started: () => (existsSync(path('runs')) && readFileSync(path('runs'), 'utf8').match(/\S+/g)) || [],
  };
}
