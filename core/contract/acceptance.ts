// What a tester hands in, and what is shown of it.
import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { byteLength } from '../text.ts';
import { relativePath } from './values.ts';

const testFile = z.strictObject({
  path: relativePath
    .refine((path) => !/(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path), 'needs a plain path, without ".", ".." or ".git"')
    .describe('From the workspace.'),
  text: z.string(),
});
export type TestFile = z.output<typeof testFile>;

export const testFiles = z
  .array(testFile)
  .refine((files) => new Set(files.map(({ path }) => path)).size === files.length, 'two have the same path')
  .refine((files) => byteLength(JSON.stringify(files)) <= LIMITS.taskBytes, 'at most 256 KiB of tests');

const acceptanceTest = z.object({
  name: z.string().describe('As its file declares it.'),
  path: z.string(),
  at_base: z.enum(['passes', 'fails', 'does not load', 'does not finish']),
  dropped: z.boolean().describe('An operator has dropped it, so it decides nothing.'),
});
export type AcceptanceTest = z.output<typeof acceptanceTest>;

export const acceptanceTests = z.object({
  tester: z.string(),
  tests: z.array(acceptanceTest),
  files: z.array(testFile),
});
export type AcceptanceTests = z.output<typeof acceptanceTests>;

export const tester = z.object({
  name: z.string(),
  outcome: z.enum(['wrote', 'declined', 'failed']),
  tests: z.int().describe('How many acceptance tests the work has to pass.'),
  reason: z.string().optional().describe('Why there are none.'),
  interface: z.string().optional().describe('The names that the tester had to choose, and that the work has to use.'),
});
