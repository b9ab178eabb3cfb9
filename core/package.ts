import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** The absolute path of a file of this package. A relative URL would differ between the source and dist/. */
export function packagePath(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('#package/package.json')), path);
}
