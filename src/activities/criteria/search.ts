import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { compilePattern, type Pattern } from '../../core/patterns.ts';

/** Some tens of milliseconds at worst, which is about what a thread takes to start. */
const MAX_INLINE_COST = 1_000_000;

// A thread cannot load TypeScript. The same path from src and from dist.
const THREAD = new URL('../../../dist/activities/criteria/search-thread.js', import.meta.url);

/** Linear time can still be seconds. A search that could take long gets a thread, which its timeout can end. */
export async function search(pattern: Pattern, text: string, signal: AbortSignal): Promise<string | null> {
  const compiled = compilePattern(pattern);
  if (compiled.costPerCharacter * text.length <= MAX_INLINE_COST) return compiled.find(text);
  const thread = new Worker(THREAD, { workerData: { pattern, text }, execArgv: [] });
  try {
    const [line] = await once(thread, 'message', { signal });
    return line;
  } finally {
    await thread.terminate();
  }
}
