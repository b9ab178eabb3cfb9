/** How a long start talks to the person who waits for it, and hears that they have had enough. */
export interface Progress {
  say(line: string): void;
  interrupted: AbortSignal;
}

export function progressOnStderr(interrupted: AbortSignal): Progress {
  return { say: (line) => console.error(line), interrupted };
}
