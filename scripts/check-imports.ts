import { readdirSync, readFileSync } from 'node:fs';
import { violations } from './import-rules.ts';

const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
const found = files.flatMap((file) => violations(file, readFileSync(`src/${file}`, 'utf8')));

console.log(found.join('\n') || `The imports of ${files.length} files all point the right way.`);
process.exitCode = found.length === 0 ? 0 : 1;
