import { z } from 'zod';
import { VERDICTS } from './enums.ts';
import { strictObject } from './parse.ts';
import { label } from './values.ts';

const score = z.number().nullable().describe('Out of 10. Null when there is nothing to score.');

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

const figures = z.object({
  at: z.iso.datetime(),
  total: z.int(),
  table: z.array(z.object({ status: z.string(), verification_status: z.string(), count: z.int() })),
  criteria: z.object({ tasks: z.int(), with_criteria: z.int(), only_own_words: z.int() }),
  verdicts: z.record(z.enum(VERDICTS), z.int()),
  needed_a_person: z
    .int()
    .optional()
    .describe("The verdicts that are a person's answer to a question. Absent in the audit of your own table."),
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
});

const period = z.object({ from: z.iso.datetime(), to: z.iso.datetime().describe('Not included.') });
export type Period = z.output<typeof period>;

const periodFigures = figures
  .omit({ at: true, routines: true, surveillance: true, memory: true, rechecks: true, history: true })
  .extend({ period });
export type PeriodFigures = z.output<typeof periodFigures>;

export const audit = figures
  .extend({
    label: z.string().optional().describe('With `label`: the label that the figures are for.'),
    period: period.optional().describe('With `since`: the period that the figures are for.'),
    previous: periodFigures.optional().describe('With `since`: the period of the same length before it.'),
    open: z
      .object({ tasks: z.int(), stuck: z.int() })
      .optional()
      .describe('With `since`: the tasks that agents still have to do now, which belong to no period.'),
    markdown: z.string().optional().describe('With `markdown=true`: all of this as a report.'),
  })
  .meta({ id: 'Audit' });

export type Audit = z.output<typeof audit>;

/** The answer to an audit with `since`. */
export type PeriodAudit = Audit & Required<Pick<Audit, 'period' | 'previous' | 'open'>>;

export const auditQuery = strictObject({
  since: z.string().optional().describe('Audit the period from then until now: 7d, monday, 2030-01-31 14:00.'),
  label: label.optional().describe('Audit only the tasks and routines with this label.'),
  time_zone: z.string().optional().describe('Of a `since` that names none. By default, UTC.'),
  date_order: z.enum(['dmy', 'mdy']).optional().describe('How to read 01/02/2030.'),
  markdown: z
    .enum(['true', 'false'])
    .transform((text) => text === 'true')
    .optional()
    .describe('Add the field `markdown`.'),
});
export type AuditQuery = z.output<typeof auditQuery>;
