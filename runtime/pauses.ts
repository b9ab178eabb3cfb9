// Notices when this process did not run: it was stopped, its container was frozen, or its machine slept.

const TICK_MS = 250;
const REMEMBERED_PAUSES = 1000;
/** The shortest of the deadlines for Temporal and Postgres. */
const LONG_PAUSE_MS = 3000;
/** Time for connections to be made again, and for the workers to report. */
const RECOVERY_MS = 15_000;

const pauses: { ms: number; endedAt: number }[] = [];
// The wall clock, because the monotonic clock stops while the machine sleeps.
let lastTickAt = Date.now();
setInterval(tick, TICK_MS).unref();

/** Returns the time. */
function tick(): number {
  const now = Date.now();
  const ms = now - lastTickAt - TICK_MS;
  lastTickAt = now;
  if (ms > TICK_MS && pauses.push({ ms, endedAt: now }) > REMEMBERED_PAUSES) pauses.shift();
  return now;
}

/** A clock that stands still while this process is paused. */
export interface Stopwatch {
  awakeMs(): number;
  longestPauseMs(): number;
}

export function startStopwatch(since: number = tick()): Stopwatch {
  const lengths = (): number[] => {
    // On waking, the caller's timer may fire before the ticker's.
    tick();
    return pauses.filter(({ endedAt }) => endedAt > since).map(({ ms }) => ms);
  };
  return {
    awakeMs: () => lengths().reduce((left, ms) => left - ms, Date.now() - since),
    longestPauseMs: () => Math.max(0, ...lengths()),
  };
}

/** Whether what failed since that time may have failed only because this process was paused, then or just before. */
export function wasDisturbed(since: number = Date.now()): boolean {
  return startStopwatch(since - RECOVERY_MS).longestPauseMs() > LONG_PAUSE_MS;
}

/** As `AbortSignal.timeout`, but pauses do not count. */
export function timeoutWhileAwake(ms: number): AbortSignal {
  const [timeout, stopwatch] = [new AbortController(), startStopwatch()];
  const look = (): void => {
    const left = ms - stopwatch.awakeMs();
    if (left > 0) setTimeout(look, left).unref();
    else timeout.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  };
  look();
  return timeout.signal;
}
