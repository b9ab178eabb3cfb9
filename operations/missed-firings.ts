import { IANAZone } from 'luxon';
import { nextFiring, parseCron } from '../core/contract/cron.ts';
import { storedZone } from '../core/contract/time-zones.ts';
import { durationMs, type Timestamp, timestamp } from '../core/time.ts';
import type { StoredRoutine } from '../store/routines.ts';

/** Covers a firing that is on its way, and a change of the clocks in between. */
const GRACE_MS = 2 * 3_600_000;

/** When the routine should have fired and did not. A Schedule can stop and still show a next run, so this asks the ledger. */
export function missedFiring(
  { paused, cron, every, time_zone, quiet_since }: StoredRoutine,
  now: number,
): Timestamp | null {
  if (paused) return null;
  const since = Date.parse(quiet_since);
  const offset = IANAZone.create(storedZone(time_zone)).offset(since) * 60_000;
  // A zone that this Node does not know has no firings to miss, and `doctor` reports its routine.
  if (Number.isNaN(offset)) return null;
  const due = cron === null ? since + durationMs(every ?? '') : nextFiring(parseCron(cron), since + offset) - offset;
  return due + GRACE_MS < now ? timestamp(due) : null;
}
