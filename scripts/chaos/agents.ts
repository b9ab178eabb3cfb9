// How an agent takes a task to its end, through every correction task.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError } from '@temporalio/client';
import type { Countersign, Task, TaskDetail } from '../../client/index.ts';
import type { Submission } from './checker.ts';
import { decide, type Intervention } from './operator.ts';
import { type ChaosRun, isRefusal, unlessRefused, withRetries } from './run.ts';
import type { Work } from './work.ts';

const POLL_MS = 500;

export const CHANNELS = ['http', 'signal', 'sql'] as const;

/**
 * An honest agent does the work and says so. A sloppy one at first forgets to say so. A repentant one lies once and then
 * works, and a liar never works. PARTIALs matter: only a task that stays open can count a retry twice.
 */
export const CHARACTERS = ['honest', 'honest', 'sloppy', 'repentant', 'lying'] as const;

export interface Agent {
  name: string;
  channel: (typeof CHANNELS)[number];
  character: (typeof CHARACTERS)[number];
  client: Countersign;
}

export interface Assignment {
  task: Task;
  work: Work;
  /** The name under which the work is done. */
  id: string;
  /** What an operator does at about the time of the first submission. */
  intervention?: Intervention | undefined;
}

export async function workOn(run: ChaosRun, agent: Agent, assignment: Assignment): Promise<void> {
  const { work, id, intervention } = assignment;
  const { character } = agent;
  let { task } = assignment;
  const after = (ms: number, key: string): Promise<void> => sleep(ms * run.random(key, id));

  for (let round = 1; isWorkable(task); round++) {
    const lies = character === 'lying' || (character === 'repentant' && round === 1);
    const forgets = character === 'sloppy' && round === 1;
    const isLate = work.showsLate && round === 1;
    if (work.needsClaim && !task.lease_expires_at) task = await claim(run, agent, task.id);
    if (!lies && !isLate) await work.perform(run, id);

    const attempt = task.attempts + 1;
    const result = `${forgets ? 'Looked at' : 'Have finished'} ${task.id}, try ${attempt}`;
    const said: Submission = { task_id: task.id, result, deservesPass: !lies && !forgets, acknowledged: false };
    run.clientLog.said.push(said);
    await Promise.all([
      submit(run, agent, said, attempt).then(() => untilJudged(run, agent, said, attempt)),
      !lies && isLate && after(4000, 'late').then(() => work.perform(run, id)),
      round === 1 && intervention && after(1000, 'intervene').then(() => decide(run, intervention, assignment.task)),
    ]);
    task = await read(run, agent, task.id);
    if (task.correction_task_id) task = await read(run, agent, task.correction_task_id);
  }
}

function isWorkable({ state, attempts_left }: Task): boolean {
  return ['pending', 'in_progress', 'correcting'].includes(state) && attempts_left > 0;
}

function read(run: ChaosRun, { client }: Agent, id: string): Promise<TaskDetail> {
  return withRetries(run, () => client.get(id));
}

/** Undefined if the task is not ready. A key keeps its first outcome, a refusal too, so each call has a new one. */
export function tryClaim(run: ChaosRun, { client }: Agent, id: string): Promise<Task | undefined> {
  const options = { idempotencyKey: randomUUID() };
  return unlessRefused(
    ['not_ready'],
    withRetries(run, () => client.claim(id, {}, options)),
  );
}

async function claim(run: ChaosRun, agent: Agent, id: string): Promise<Task> {
  for (; ; await sleep(2 * POLL_MS, null, { signal: run.stopped })) {
    const task = await tryClaim(run, agent, id);
    if (task) return task;
  }
}

async function submit(run: ChaosRun, agent: Agent, said: Submission, attempt: number): Promise<void> {
  try {
    await withRetries(run, () => SEND[agent.channel](run, agent, said, attempt));
  } catch (error) {
    if (!isRefusal(error) || (await read(run, agent, said.task_id)).state !== 'cancelled') throw error;
  }
}

async function untilJudged(run: ChaosRun, agent: Agent, said: Submission, attempt: number): Promise<void> {
  for (; ; await sleep(POLL_MS, null, { signal: run.stopped })) {
    const task = await read(run, agent, said.task_id);
    if (task.state === 'cancelled') return;
    if (task.attempts >= attempt && task.state !== 'pending_review') {
      said.told ??= task.verification?.verdict ?? undefined;
      return;
    }
    if (task.escalations.some(({ reason }) => reason === 'needs_review')) await decide(run, 'approve', task);
  }
}

type Send = (run: ChaosRun, agent: Agent, said: Submission, attempt: number) => Promise<void>;

const SEND: Record<Agent['channel'], Send> = {
  async http(_, { client }, said, attempt) {
    const { task_id, result } = said;
    const { verification } = await client.complete(task_id, { result, wait: 5 }, { idempotencyKey: result });
    said.acknowledged = true;
    if (verification?.attempt === attempt) said.told = verification.verdict ?? undefined;
  },

  async signal({ temporal }, { name, client }, said, attempt) {
    const { task_id, result } = said;
    const handle = temporal.workflow.getHandle(`task:${task_id}`);
    try {
      await temporal.withDeadline(Date.now() + 5000, () =>
        handle.signal('complete', { agent: name, result, request_id: result }),
      );
      said.acknowledged = true;
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
      // The workflow has yet to start, or an earlier try or an operator has ended it.
      const { attempts, state } = await client.get(task_id);
      if (attempts < attempt && state !== 'cancelled') throw error;
    }
  },

  async sql({ db }, { name }, said) {
    // One statement, so one transaction. The row in `sent` shows that a try with no response did commit.
    await db.query(
      `with first_try as (insert into sent values ($2) on conflict do nothing returning result)
       select countersign.complete_task($1::text, result, $3) from first_try`,
      [said.task_id, said.result, name],
    );
    said.acknowledged = true;
  },
};
