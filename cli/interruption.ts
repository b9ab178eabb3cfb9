import { once } from 'node:events';
import type { Progress } from '../runtime/programs/micromamba.ts';

/** Aborts on Ctrl-C, `kill` or a closed terminal. Repeats are ignored, since npm forwards each signal again. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => controller.abort());
  return controller.signal;
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

export function progressOnStderr(interrupted: AbortSignal): Progress {
  return { say: (line) => console.error(line), interrupted };
}
