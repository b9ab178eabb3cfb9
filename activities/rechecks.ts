import type { CheckRequest } from '../core/task/check-request.ts';
import type { ChecksByPosition } from '../core/task/holds-for.ts';
import { planRecheck, recordRecheck } from '../operations/surveillance/rechecks.ts';
import type { Services } from '../runtime/services.ts';
import { type DueRecheck, dueRechecks } from '../store/rechecks.ts';

const PAGE_SIZE = 20;

export interface RecheckActivities {
  listDueRechecks(): Promise<DueRecheck[]>;
  /** Separate from the list, since a page of tasks could exceed Temporal's payload limit. */
  planRecheck(due: DueRecheck): Promise<CheckRequest>;
  recordRecheck(due: DueRecheck, found: ChecksByPosition): Promise<void>;
}

export function recheckActivities(services: Services): RecheckActivities {
  return {
    listDueRechecks: () => dueRechecks(services.db, PAGE_SIZE),
    planRecheck: (due) => planRecheck(services, due),
    recordRecheck: (due, found) => recordRecheck(services, due, found),
  };
}
