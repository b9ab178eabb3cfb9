import { answerSqlRequest } from '../../operations/sql-agents/requests.ts';
import type { Services } from '../../runtime/services.ts';
import { takeSqlRequests } from '../../store/sql-requests.ts';
import type { BackgroundJob } from './background-jobs.ts';
import { deliveryJob } from './polling.ts';

/** Answers what agents have asked in SQL: claims, heartbeats, new tasks and the like. */
export function sqlRequestJob(services: Services): BackgroundJob {
  return deliveryJob(services.log, {
    name: 'answer requests made in SQL',
    // Claims can wait minutes for their baselines, and heartbeats have to get past them.
    maxInFlight: 128,
    take: (limit, inFlight) => takeSqlRequests(services.db, limit, inFlight),
    deliver: (request) => answerSqlRequest(services, request),
  });
}
