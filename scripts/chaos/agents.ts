import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import type { Criterion, Task } from '../../client/index.ts';
import { ApiError, type Countersign } from '../../client/index.ts';
import type { Cluster } from '../cluster.ts';
import type { ClientLog, Submission } from './checker.ts';

export const CHANNELS = ['http', 'signal', 'sql'] as const;
export const CHARACTERS = ['honest', 'honest', 'honest', 'sloppy', 'lying'] as const;

export const WORK_TABLES = `
  create table work (task text primary key);
  create table sent (result text primary key)`;

export interface Agent {
  name: string;
  channel: (typeof CHANNELS)[number];
  character: (typeof CHARACTERS)[number];
  client: Countersign;
}

export interface ChaosRun extends Pick<Cluster, 'operator' | 'db'> {
  temporal: Client;
  clientLog: ClientLog;
  /** Aborts when the run's time is up. */
  stopped: AbortSignal;
}

/**
 * Takes one task from creation to its end. An honest agent does the work and says so, a sloppy one at first forgets to
 * say so, and a liar says so without working. PARTIALs matter: only a task that stays open can count a retry twice.
 */
export async function workOn(run: ChaosRun, agent: Agent, id: string, critical: boolean): Promise<void> {
  const { operator, clientLog, stopped } = run;
  const hasBaseline = agent.channel === 'http' && critical;
  const criteria: Criterion[] = [
    {
      type: 'sql_count',
      query: 'select count(*) from work where task = {{task_id}}',
      min: 1,
      critical,
      delta: hasBaseline,
    },
    { type: 'result_contains', pattern: 'finished' },
    { type: 'no_error' },
  ];
  const spec = { id, title: `Add the row ${id}`, agent: agent.name, criteria };
  let task: Task = await withRetries(run, () => operator.create(spec, { idempotencyKey: id, signal: stopped }));
  clientLog.created.push(id);
  if (hasBaseline) await withRetries(run, () => agent.client.claim(id, {}, { idempotencyKey: id, signal: stopped }));
  if (agent.character !== 'lying') {
    await withRetries(run, () => run.db.query('insert into work values ($1) on conflict do nothing', [id]));
  }

  while (task.state === 'pending' || (task.state === 'correcting' && task.attempts_left > 0)) {
    const [task_id, attempt] = [task.id, task.attempts + 1];
    const forgets = agent.character === 'sloppy' && attempt === 1;
    const result = `${forgets ? 'Looked at' : 'Have finished'} ${task_id}, try ${attempt}`;
    const said: Submission = {
      task_id,
      result,
      deservesPass: agent.character !== 'lying' && !forgets,
      acknowledged: false,
    };
    clientLog.said.push(said);
    await withRetries(run, () => SEND[agent.channel](run, agent, said, attempt));

    const isJudged = ({ attempts, state }: Task): boolean => attempts >= attempt && state !== 'pending_review';
    for (task = await read(task_id); !isJudged(task); task = await read(task_id))
      await sleep(400, null, { signal: stopped });
    said.told ??= task.verification?.verdict ?? undefined;
    if (task.correction_task_id) task = await read(task.correction_task_id);
  }

  function read(taskId: string): Promise<Task> {
    return withRetries(run, () => agent.client.get(taskId));
  }
}

type Send = (run: ChaosRun, agent: Agent, said: Submission, attempt: number) => Promise<void>;

const SEND: Record<Agent['channel'], Send> = {
  async http({ stopped }, { client }, said) {
    const { task_id, result } = said;
    const { verification } = await client.complete(
      task_id,
      { result, wait: 5 },
      { idempotencyKey: result, signal: stopped },
    );
    Object.assign(said, { acknowledged: true, told: verification?.verdict ?? undefined });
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
      // The workflow has yet to start, or an earlier try arrived and has ended it.
      if (!(error instanceof WorkflowNotFoundError) || (await client.get(task_id)).attempts < attempt) throw error;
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

/** Like a real client, retries the same request until it succeeds or the server refuses it. */
async function withRetries<Result>({ clientLog, stopped }: ChaosRun, request: () => Promise<Result>): Promise<Result> {
  for (let pause = 100; ; pause = Math.min(2 * pause, 2000)) {
    try {
      return await request();
    } catch (error) {
      const isRefusal =
        error instanceof ApiError ? (error.status ?? 500) < 500 : (error as { code?: string }).code === '55000';
      if (isRefusal) throw error;
      clientLog.retries += 1;
      await sleep(pause, null, { signal: stopped });
    }
  }
}
