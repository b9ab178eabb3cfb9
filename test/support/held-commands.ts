import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from './product.ts';

/** A criterion whose command fails at once until `hold`, and from then on runs until `release`, and passes. */
export function heldCommand(workspace) {
  const name = unique('held');
  const path = (suffix) => join(workspace, `${name}.${suffix}`);
  const run = `test -e ${name}.hold; echo $$ >> ${name}.pids; until test -e ${name}.go; do sleep 0.3; done`;
  return {
    criterion: { type: 'command', run, shell: 'bash' },
    hold: () => writeFileSync(path('hold'), ''),
    release: () => writeFileSync(path('go'), ''),
    /** The process id of each run that was held. */
    started: () =>
      existsSync(path('pids')) ? (readFileSync(path('pids'), 'utf8').match(/\d+/g) ?? []).map(Number) : [],
  };
}
