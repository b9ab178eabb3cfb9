import { z } from 'zod';
import { VERDICTS } from './enums.ts';
import { recheckCounts } from './rechecks.ts';

const score = z.number().nullable().describe('Out of 10. Null when there is nothing to score.');

export const audit = z
  .object({
    at: z.iso.datetime(),
    total: z.int(),
    table: z.array(z.object({ status: z.string(), verification_status: z.string(), count: z.int() })),
    criteria: z.object({ tasks: z.int(), with_criteria: z.int(), only_own_words: z.int() }),
    verdicts: z.record(z.enum(VERDICTS), z.int()),
    agents: z.array(z.object({ agent: z.string(), first_tries: z.int(), passed: z.int(), rate: z.number() })),
    false_claims: z
      .array(
        z.object({
          agent: z.string(),
          claims: z.int().describe('How often the agent said "done" and got an answer.'),
          false_claims: z.int().describe('Those that were turned back, or got a PARTIAL or a FAIL.'),
          turned_back: z.int().describe('The false claims that a stop hook caught.'),
          rate: z.number(),
        }),
      )
      .optional()
      .describe('Highest rate first. Absent in the audit of your own table.'),
    routines: z.array(z.object({ id: z.string(), health: z.enum(['healthy', 'paused', 'stuck', 'failing']) })),
    surveillance: z
      .object({ ok: z.boolean(), cause: z.string().nullable(), last_sweep_at: z.iso.datetime().nullable() })
      .nullable(),
    memory: z
      .object({ model: z.string(), submissions: z.int(), missing: z.int().describe('Not embedded by this model yet.') })
      .nullable(),
    rechecks: recheckCounts.optional().describe('Absent in the audit of your own table.'),
    findings: z.array(
      z.object({
        kind: z.string(),
        summary: z.string(),
        count: z.int(),
        task_ids: z.array(z.string()).describe('The first thousand. For a finding about routines, their ids.'),
        command: z.string(),
      }),
    ),
    dimensions: z.record(z.string(), score),
    score,
    history: z
      .array(z.object({ at: z.iso.datetime(), score, dimensions: z.record(z.string(), score) }))
      .describe('Newest first.'),
  })
  .meta({ id: 'Audit' });

export type Audit = z.output<typeof audit>;
