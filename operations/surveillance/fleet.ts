import type { EscalationView, TaskView } from '../../core/contract/responses.ts';
import type { Services } from '../../runtime/services.ts';
import { countOpenEscalations, sliceEscalations } from '../../store/escalations.ts';
import {
  type Attempt,
  countQueued,
  listBeingChecked,
  listHeld,
  listRecentVerdicts,
  type RecentVerdict,
} from '../../store/fleet.ts';
import { showTasksById } from '../tasks/reads.ts';

export type { Attempt, RecentVerdict };

const ATTEMPTS_SHOWN = 50;
const ESCALATIONS_SHOWN = 5;
const VERDICTS_SHOWN = 15;

export interface Fleet {
  queued: number;
  held: Attempt[];
  beingChecked: Attempt[];
  /** The number of open escalations. */
  waiting: number;
  /** The oldest of them. */
  escalations: EscalationView[];
  verdicts: RecentVerdict[];
  /** The tasks of those escalations and verdicts. */
  tasks: Map<string, TaskView>;
}

/** One query after another, so that watching takes only one of the connections that verdicts need. */
export async function showFleet(services: Services): Promise<Fleet> {
  const { db } = services;
  const fleet = {
    queued: await countQueued(db),
    held: await listHeld(db, ATTEMPTS_SHOWN),
    beingChecked: await listBeingChecked(db, ATTEMPTS_SHOWN),
    waiting: await countOpenEscalations(db),
    escalations: await sliceEscalations(db, {}, { offset: 0, limit: ESCALATIONS_SHOWN }),
    verdicts: await listRecentVerdicts(db, VERDICTS_SHOWN),
  };
  const ids = [...fleet.escalations, ...fleet.verdicts].flatMap(({ task_id }) => task_id ?? []);
  return { ...fleet, tasks: await showTasksById(services, ids) };
}
