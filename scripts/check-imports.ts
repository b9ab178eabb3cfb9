import { readFileSync } from 'node:fs';
import { globSync } from 'glob';
import { violations } from './import-rules.ts';

const files = globSync(
  '{core,criteria,runtime,store,operations,activities,workflows,workers,server,client,cli}/**/*.ts',
);
const found = files.flatMap((file) => violations(file, readFileSync(file, 'utf8')));

console.log(found.join('\n') || `The imports of ${files.length} files all point the right way.`);
process.exitCode = found.length === 0 ? 0 : 1;
