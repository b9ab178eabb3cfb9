import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { refuse } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { excerpt } from '../text.ts';

const MAX_ISSUES_SHOWN = 5;
const MAX_TYPO_DISTANCE = 2;

export const PARSE_OPTIONS: z.core.ParseContext<z.core.$ZodIssue> = {
  error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  reportInput: true,
};

export function unknownName(kind: string, name: string, valid: readonly string[]): string {
  const shown = excerpt(name, 60);
  if (valid.length === 0) return `unknown ${kind} "${shown}" (there are none)`;
  const nearest = closest(shown.toLowerCase(), valid);
  const others = distance(shown.toLowerCase(), nearest) > MAX_TYPO_DISTANCE ? `; there are ${valid.join(', ')}` : '';
  return `unknown ${kind} "${shown}" (the nearest valid one is "${nearest}"${others})`;
}

/** An object that refuses unknown keys, naming the nearest valid one. */
export function strictObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const shown = issue.keys.slice(0, MAX_ISSUES_SHOWN);
      return shown.map((key) => unknownName('key', key, Object.keys(shape))).join(', ');
    },
  });
}

/** Throws `too_large` for input past a limit, and `invalid` for anything else. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  { depthInRequest = 0 } = {},
): z.output<Schema> {
  if (nestsDeeperThan(LIMITS.nesting - depthInRequest, input))
    refuse('too_large', `The input nests deeper than ${LIMITS.nesting} levels.`);
  const parsed = schema.safeParse(input, PARSE_OPTIONS);
  if (parsed.success) return parsed.data;

  const { issues } = parsed.error;
  const oversized = issues.filter((issue) => issue.code === 'too_big');
  const relevant = oversized.length > 0 ? oversized : issues;
  const causes = relevant
    .slice(0, MAX_ISSUES_SHOWN)
    .map((issue) => (issue.path.length > 0 ? `${z.core.toDotPath(issue.path)}: ` : '') + issueText(issue));
  if (relevant.length > causes.length) causes.push(`and ${relevant.length - causes.length} more`);
  refuse(oversized.length > 0 ? 'too_large' : 'invalid', causes.join('; '));
}

/** An issue's message, with the fix if quotes, or the lack of them, gave the value the wrong type. */
export function issueText(issue: z.core.$ZodIssue): string {
  const { input, message } = issue;
  const expected = issue.code === 'invalid_type' ? issue.expected : undefined;
  if (expected === 'number' && typeof input === 'string' && /^-?\d{1,20}(\.\d{1,20})?$/.test(input))
    return `${message} (write ${input} without quotes)`;
  if (expected === 'boolean' && typeof input === 'string') return `${message} (write true or false, without quotes)`;
  // YAML reads `run: [ -f done ]` as a list.
  const isText = ['number', 'boolean'].includes(typeof input) || (Array.isArray(input) && input.length === 1);
  return expected === 'string' && isText ? `${message} (a text like this needs quotes)` : message;
}

export function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(levels - 1, child));
}
