// The fields that group tasks, order them and give them a deadline.
import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { durationMs } from '../time.ts';

const LABEL_RULE = 'needs letters, digits, spaces and . _ - : / = @ +, starting with a letter or digit, at most 100';
const PRIORITY_RULE = `needs a whole number from -${LIMITS.priority} to ${LIMITS.priority}`;
const DUE_RULE =
  'needs a duration from 100ms to 10y, such as 4h, or a time with its zone, such as 2030-01-31T17:00:00+01:00';

export const label = z.string(LABEL_RULE).regex(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .:/=@+-]{0,99}$/u, LABEL_RULE);

export const labels = z
  .array(label, 'needs a list, such as [billing, nightly]')
  .max(LIMITS.labels, `at most ${LIMITS.labels} labels`)
  .overwrite((given) => [...new Set(given)]);

export const priority = z.int(PRIORITY_RULE).refine((given) => Math.abs(given) <= LIMITS.priority, PRIORITY_RULE);

const zonedTime = z.iso.datetime({ offset: true }).regex(/^2\d{3}-/);

function isDue(text: string): boolean {
  const length = durationMs(text);
  // ISO 8601 lets the seconds be left out, and zod does not.
  const withSeconds = text.replace(/(T\d\d:\d\d)(?=[Z+-])/, '$1:00');
  return (length >= 100 && length <= durationMs('10y')) || zonedTime.safeParse(withSeconds).success;
}

export const due = z.string(DUE_RULE).refine(isDue, DUE_RULE);

export const routineDue = due.refine(
  (text) => !isDue(text) || durationMs(text) > 0,
  'needs a duration, such as 4h, in a routine: every run after a fixed time would be overdue at once',
);

export const wait = z.object({
  on: z.enum(['blocked', 'dependency', 'person', 'checks', 'agent']),
  detail: z.string(),
});
export type Wait = z.output<typeof wait>;
