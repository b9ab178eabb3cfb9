// What an operator does while the agents work.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Criterion, Task } from '../../client/index.ts';
import type { Decision } from './checker.ts';
import { type ChaosRun, unlessRefused, withRetries } from './run.ts';

const SWEEP_EVERY_MS = 20_000;

export const INTERVENTIONS = ['amend', 'retry', 'reassign', 'cancel'] as const;
export type Intervention = (typeof INTERVENTIONS)[number];

/** The decision races with the agent and the checks, so the task may have moved on. */
export async function decide(run: ChaosRun, action: Intervention | 'approve', task: Task): Promise<void> {
  const { operator, clientLog } = run;
  const reason = `Decision ${randomUUID()}`;
  const decision: Decision = { task_id: task.id, action, reason, acknowledged: false };
  clientLog.decided.push(decision);
  const options = { idempotencyKey: reason };
  const send = (): Promise<unknown> => {
    if (action === 'reassign') return operator.reassign(task.id, { reason, agent: task.agent }, options);
    if (action !== 'amend') return operator[action](task.id, { reason }, options);
    const criteria = [...task.criteria, { type: 'no_error', pattern: 'panic' }] as Criterion[];
    return operator.amend(task.id, { reason, criteria }, options);
  };
  decision.acknowledged = Boolean(await unlessRefused(['wrong_state'], withRetries(run, send)));
}

/** A sweep goes on when its caller loses the connection, so a failed request is not repeated. */
export async function sweepWhile({ operator, stopped }: ChaosRun, isWanted: () => boolean): Promise<void> {
  for (let dueAt = 0; isWanted() && !stopped.aborted; await sleep(200)) {
    if (Date.now() < dueAt) continue;
    await operator.sweep().catch(() => {});
    dueAt = Date.now() + SWEEP_EVERY_MS;
  }
}
