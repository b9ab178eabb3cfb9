import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Problem } from '../define.ts';
import { inThread } from '../thread.ts';
import { type CompiledPattern, compilePattern, type Pattern, patternWarning } from './patterns.ts';

/** At worst some tens of milliseconds of matching, which is about the time that a thread takes to start. */
const MAX_INLINE_COST = 1_000_000;
const MAX_COMPILED = 100;

const compiledPatterns = new Map<string, CompiledPattern>();

/** Limits the compiled size of a pattern: `(\w{1,30} ){1,30}` is short to write but slow to run. */
const MAX_PATTERN_INSTRUCTIONS = 2000;

export const MATCHING_FIELDS = { regex: z.boolean().optional(), case_sensitive: z.boolean().optional() };

type OptionalPattern = Omit<Pattern, 'pattern'> & { pattern?: string | undefined };

/** Linear time can still be seconds, so a search that could take long gets a thread. */
export async function search(pattern: Pattern, text: string, signal: AbortSignal): Promise<string | null> {
  const compiled = compileOnce(pattern);
  if (compiled.costOf(text) <= MAX_INLINE_COST) return compiled.find(text);
  return inThread('search', [pattern, text], signal);
}

export function refinePattern(criterion: OptionalPattern, context: z.RefinementCtx): void {
  const { pattern, regex } = criterion;
  if (!regex || (pattern?.length ?? 0) > LIMITS.patternLength) return;
  const report = (message: string): void => context.addIssue({ code: 'custom', path: ['pattern'], message });
  if (pattern === undefined) {
    report('is required with regex: true');
    return;
  }
  try {
    if (compilePattern({ ...criterion, pattern }).costPerCharacter > MAX_PATTERN_INSTRUCTIONS) {
      report('repeats too much to match quickly; use + or * in place of large counts');
    }
  } catch (error) {
    report(`${messageOf(error)} (the syntax is RE2's, which has no lookaround or backreferences)`);
  }
}

export function validatePattern({ pattern, ...options }: OptionalPattern): Problem[] {
  const warning = pattern && patternWarning({ ...options, pattern });
  return warning ? [{ warning }] : [];
}

export function quotePattern({ pattern, regex }: OptionalPattern): string {
  return regex ? `/${pattern}/` : `"${pattern}"`;
}

function compileOnce(pattern: Pattern): CompiledPattern {
  const key = JSON.stringify([pattern.pattern, pattern.regex, pattern.case_sensitive]);
  if (compiledPatterns.size >= MAX_COMPILED) compiledPatterns.clear();
  const compiled = compiledPatterns.get(key) ?? compilePattern(pattern);
  compiledPatterns.set(key, compiled);
  return compiled;
}
