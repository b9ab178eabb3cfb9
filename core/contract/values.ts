// The kinds of value that requests and criteria share: texts, names, ids, durations and paths.
import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { ACTOR_NAME, ACTOR_NAME_RULE, FIX_SUFFIX } from '../names.ts';
import { storable } from '../text.ts';
import { durationMs } from '../time.ts';

export const UNSTORABLE = 'holds a NUL or half of a surrogate pair, which cannot be stored';

export function isStorable(value: unknown): boolean {
  if (typeof value === 'string') return storable(value) === value;
  return typeof value !== 'object' || value === null || Object.entries(value).flat().every(isStorable);
}

/** Unstorable text is refused, not cleaned: a query or a pattern must stay exactly as its author wrote it. */
export const exactText = z.string().refine(isStorable, UNSTORABLE);

export const filledText = exactText.refine((text) => text.trim() !== '', 'must not be empty');

/** JSON readers round an integer from 2^53 on, so it could stand for its neighbour. */
export const exactNumber = z
  .number()
  .refine((number) => Math.abs(number) <= Number.MAX_SAFE_INTEGER, 'is too large to be read exactly; put it in quotes');

export const reason = z
  .string()
  .trim()
  .min(1, 'must not be empty')
  .max(LIMITS.reasonLength, `at most ${LIMITS.reasonLength} characters`)
  .overwrite(storable);

// Not `regex`, here and for labels: OpenAPI has no place for the flag u, and the document's pattern would match nothing.
export const actorName = z.string().refine((name) => ACTOR_NAME.test(name), `needs ${ACTOR_NAME_RULE}`);

const LABEL_RULE = 'needs letters, digits, spaces and . _ - : / = @ +, starting with a letter or digit, at most 100';

export const label = z
  .string(LABEL_RULE)
  .refine((name) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .:/=@+-]{0,99}$/u.test(name), LABEL_RULE);

export const runnerName = z.string().regex(/^\w[\w.-]{0,63}$/, 'needs letters, digits and . _ -, at most 64');

const ID_RULE = 'needs letters, digits and . _ -, at most 128, and not dots alone';

// YAML reads `id: 112` as a number.
const idOrNumber = (id: z.ZodString) =>
  z.preprocess((value: string | number) => (Number.isSafeInteger(value) ? String(value) : value), id);

export const newTaskId = idOrNumber(
  z
    .string()
    .regex(/^(?!\.+$)[\w.-]{1,128}$/, ID_RULE)
    .refine((id) => !FIX_SUFFIX.test(id), 'the ending .fix-<n> is reserved for correction tasks'),
);

export const taskId = idOrNumber(z.string().regex(/^[\w.-]{1,128}(\.fix-\d{1,9})?$/, ID_RULE));

export function duration(min: string, max: string): z.ZodString {
  const rule = `needs a duration with its unit, such as 90s or 1.5h, from ${min} to ${max}`;
  const inRange = (ms: number): boolean => ms >= durationMs(min) && ms <= durationMs(max);
  return z.string(rule).refine((text) => inRange(durationMs(text)), rule);
}

export const path = filledText
  .max(1024, 'at most 1024 characters')
  .refine((text) => !text.split(/[/\\]/).includes('..'), 'must stay inside the workspace, so it cannot have ".."');

export const relativePath = path.refine((text) => !text.startsWith('/'), 'must be relative to the workspace');

/** Text to look for. */
export const searchText = exactText
  .min(1, 'must not be empty')
  .max(LIMITS.patternLength, `at most ${LIMITS.patternLength} characters`);
