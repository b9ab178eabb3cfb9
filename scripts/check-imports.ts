import { readFileSync } from 'node:fs';
import { globSync } from 'glob';
import { violations } from './import-rules.ts';

const files = globSync('*/**/*.ts', { ignore: '{node_modules,dist,test,scripts,examples}/**' });
const found = violations(Object.fromEntries(files.map((file) => [file, readFileSync(file, 'utf8')])));

console.log(found.join('\n') || `The imports of ${files.length} files follow the folder rules, and have no cycles.`);
process.exitCode = found.length === 0 ? 0 : 1;
