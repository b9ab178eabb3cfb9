import { once } from 'node:events';

/** Aborts on Ctrl-C, `kill` or a closed terminal. Repeats are swallowed: npm passes each signal on a second time. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => controller.abort());
  return controller.signal;
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** How a long start talks to the person who waits for it, and hears that they have had enough. */
export interface Progress {
  say(line: string): void;
  interrupted: AbortSignal;
}

export function progressOnStderr(interrupted: AbortSignal): Progress {
  return { say: (line) => console.error(line), interrupted };
}
