import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { refuse } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { excerpt } from '../text.ts';

const MAX_ISSUES_SHOWN = 5;
const MAX_TYPO_DISTANCE = 2;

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
  const parsed = schema.safeParse(input, { error: (issue) => (issue.input === undefined ? 'is required' : undefined) });
  if (parsed.success) return parsed.data;

  const { issues } = parsed.error;
  const oversized = issues.filter((issue) => issue.code === 'too_big');
  const relevant = oversized.length > 0 ? oversized : issues;
  const causes = relevant
    .slice(0, MAX_ISSUES_SHOWN)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  if (relevant.length > causes.length) causes.push(`and ${relevant.length - causes.length} more`);
  refuse(oversized.length > 0 ? 'too_large' : 'invalid', causes.join('; '));
}

export function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(levels - 1, child));
}
