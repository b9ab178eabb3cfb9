import { z } from 'zod';
import { recheckCounts } from './audit.ts';
import { VERDICTS } from './enums.ts';
import { check } from './responses.ts';

const idSample = z.object({ count: z.int(), ids: z.array(z.string()).describe('The first hundred.') });
export type IdSample = z.output<typeof idSample>;

const findings = z.object({
  examined: z.int(),
  rechecked: idSample,
  escalated: idSample,
  restarted: idSample,
  errors: idSample.describe('Tasks that the sweep could not handle. Each is escalated with the cause.'),
});
export type SweepFindings = z.output<typeof findings>;

const recheckReport = recheckCounts.extend({
  regressed_ids: z.array(z.string()).optional().describe('The first hundred.'),
  error_ids: z.array(z.string()).optional().describe('The first hundred.'),
});
export type RecheckReport = z.output<typeof recheckReport>;

const canary = z.object({ task_id: z.string(), expected: z.string(), observed: z.string(), ok: z.boolean() });
export type Canary = z.output<typeof canary>;

const retentionReport = z.object({
  redacted: z.int().describe('Tasks, including correction tasks.'),
  cause: z.string().nullable().describe('Why some are left for the next sweep.'),
});
export type RetentionReport = z.output<typeof retentionReport>;

export const sweepReport = findings
  .extend({
    id: z.string().describe('Also the id of the hidden task by which the sweep is verified.'),
    started_at: z.iso.datetime(),
    finished_at: z.iso.datetime(),
    routines_restored: idSample,
    memory: z
      .object({ embedded: z.int(), cause: z.string().nullable().describe('Why the backfill stopped short.') })
      .optional(),
    rechecks: recheckReport.optional(),
    retention: retentionReport.optional().describe('Absent unless COUNTERSIGN_RETENTION is set.'),
    canaries: z.array(canary),
    verified: z.boolean(),
    verification: z.object({ verdict: z.enum(VERDICTS).nullable(), checks: z.array(check) }).nullable(),
  })
  .meta({ id: 'SweepReport' });
export type SweepReport = z.output<typeof sweepReport>;

/** A sweep's own report. It has no verification fields, because a sweep does not verify itself. */
export type UnverifiedReport = Omit<SweepReport, 'verified' | 'verification'>;
