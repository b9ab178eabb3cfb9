const TICK_MS = 100;

export interface PauseWatch {
  /** The longest time for which this process has not run since the watch began. */
  longestMs(): number;
  stop(): void;
}

/** Notices a stopped process, a frozen container, a sleeping laptop or a blocked event loop. */
export function watchForPauses(): PauseWatch {
  // The wall clock, since the monotonic one stands still while a machine sleeps.
  let last = Date.now();
  let longest = 0;
  const tick = (): number => {
    longest = Math.max(longest, Date.now() - last - TICK_MS);
    last = Date.now();
    return longest;
  };
  const timer = setInterval(tick, TICK_MS);
  return { longestMs: tick, stop: () => clearInterval(timer) };
}
