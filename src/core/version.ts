import { createRequire } from 'node:module';

// The same path from src/core and from dist/core.
export const VERSION: string = createRequire(import.meta.url)('../../package.json').version;
