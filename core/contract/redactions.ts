import { z } from 'zod';
import { task } from './responses.ts';

export const redactedTask = task.extend({
  redacted: z.array(z.string()).describe('The tasks that were redacted: the first task and all its correction tasks.'),
  unfinished: z
    .array(z.string())
    .describe('Those of them that keep their title, description and criteria until the work has ended.'),
});
export type RedactedTask = z.output<typeof redactedTask>;

export const retentionReport = z.object({
  redacted: z.int().describe('Tasks, including correction tasks.'),
  cause: z.string().nullable().describe('Why some are left for the next sweep.'),
});
export type RetentionReport = z.output<typeof retentionReport>;
