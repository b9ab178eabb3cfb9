import { parentPort } from 'node:worker_threads';
import type { Pattern } from './text/patterns.ts';

const JOBS = {
  async search(pattern: Pattern, text: string): Promise<string | null> {
    return (await import('./text/patterns.ts')).compilePattern(pattern).find(text);
  },
  async validate(schema: Record<string, unknown>, value: unknown, allErrors: boolean): Promise<string[]> {
    return (await import('./json-schema/compile.ts')).compileSchema(schema, allErrors).violations(value);
  },
};

export type Jobs = typeof JOBS;

// A job that throws ends the thread, and its caller gets the error.
parentPort?.on('message', async ({ job, args }: { job: keyof Jobs; args: unknown[] }) => {
  parentPort?.postMessage(await Reflect.apply(JOBS[job], undefined, args));
});
