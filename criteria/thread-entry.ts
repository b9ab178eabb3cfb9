import { parentPort, workerData } from 'node:worker_threads';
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

parentPort?.postMessage(await Reflect.apply(JOBS[workerData.job as keyof Jobs], undefined, workerData.args));
