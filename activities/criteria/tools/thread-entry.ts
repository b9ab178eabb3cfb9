import { parentPort, workerData } from 'node:worker_threads';
import type { Pattern } from '../../../core/patterns.ts';

const JOBS = {
  async search(pattern: Pattern, text: string): Promise<string | null> {
    return (await import('../../../core/patterns.ts')).compilePattern(pattern).find(text);
  },
  async validate(schema: Record<string, unknown>, value: unknown, allErrors: boolean): Promise<string[]> {
    return (await import('../../../core/json-schema.ts')).compileSchema(schema, allErrors).violations(value);
  },
};

export type Jobs = typeof JOBS;

parentPort?.postMessage(await Reflect.apply(JOBS[workerData.job as keyof Jobs], undefined, workerData.args));
