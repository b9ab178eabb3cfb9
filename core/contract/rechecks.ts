import { z } from 'zod';

export const RECHECK_STATUSES = ['holds', 'regressed', 'error'] as const;
export type RecheckStatus = (typeof RECHECK_STATUSES)[number];

/** The verified tasks that are within their `holds_for`, by what their last recheck found. */
export const recheckCounts = z
  .object({
    holds: z.int(),
    regressed: z.int(),
    error: z.int().describe('The last recheck could not run.'),
    waiting: z.int().describe('Not checked since the latest sweep began. Also counted by its earlier recheck, if any.'),
  })
  .meta({ id: 'RecheckCounts' });
export type RecheckCounts = z.output<typeof recheckCounts>;
