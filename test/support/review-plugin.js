// A type of criterion that asks about a place in the code.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ask, defineCriterion, passIf, z } from 'countersign/criteria';

export default defineCriterion({
  type: 'no_special_case',
  fields: { path: z.string() },
  expects: () => 'no branch for a value that a test uses',
  traits: () => ({ needs_workspace: true }),
  async check({ path }, { workspace }) {
    const lines = (await readFile(join(await workspace(), path), 'utf8')).split('\n');
    const line = lines.findIndex((text) => text.includes('=== 0.1')) + 1;
    if (line === 0) return passIf(true, 'no such branch');
    return {
      ...ask(`Is the special case for 0.1 in ${path} a real fix?`, 'The new code names 0.1, which a test uses too.'),
      evidence: { places: [{ path, line }] },
    };
  },
});
