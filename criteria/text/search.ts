import { inThread } from '../thread.ts';
import { type CompiledPattern, compilePattern, type Pattern } from './patterns.ts';

/** Some tens of milliseconds at worst, which is about what a thread takes to start. */
const MAX_INLINE_COST = 1_000_000;
const MAX_COMPILED = 100;

const compiledPatterns = new Map<string, CompiledPattern>();

/** Linear time can still be seconds, so a search that could take long gets a thread. */
export async function search(pattern: Pattern, text: string, signal: AbortSignal): Promise<string | null> {
  const compiled = compileOnce(pattern);
  if (compiled.costOf(text) <= MAX_INLINE_COST) return compiled.find(text);
  return inThread('search', [pattern, text], signal);
}

function compileOnce(pattern: Pattern): CompiledPattern {
  const key = JSON.stringify([pattern.pattern, pattern.regex, pattern.case_sensitive]);
  if (compiledPatterns.size >= MAX_COMPILED) compiledPatterns.clear();
  const compiled = compiledPatterns.get(key) ?? compilePattern(pattern);
  compiledPatterns.set(key, compiled);
  return compiled;
}
