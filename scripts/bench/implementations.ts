import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { pino } from 'pino';
import type { Criterion } from '../../client/index.ts';
import { transition } from '../../core/rules/transition.ts';
import type { Command } from '../../core/task/commands.ts';
import { toCheck } from '../../core/task/criteria.ts';
import { creationEvent } from '../../core/task/events.ts';
import { newTask } from '../../core/task/job.ts';
import type { Task } from '../../core/task/task.ts';
import type { CheckContext } from '../../criteria/define.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { openServices, type Services } from '../../runtime/services.ts';
import { readSettings } from '../../runtime/settings.ts';
import { transaction } from '../../store/database.ts';
import { markStarted, writeDecision, writeNewTask } from '../../store/steps.ts';
import type { Cluster } from '../cluster.ts';

export const RESULT = 'Embedded all of the documents.';
const QUERY = 'select count(*) from documents where not embedded';
const criteriaWith = (query: string): Criterion[] => [
  { type: 'sql_count', query, max: 0 },
  { type: 'result_contains', pattern: 'embedded' },
  { type: 'no_error' },
];
export const THREE_CRITERIA: Criterion[] = criteriaWith(QUERY);

/** Creates a task, and returns a function that completes it and waits for the verdict. That throws unless it passes. */
export type Implementation = () => Promise<() => Promise<unknown>>;

export interface Implementations {
  floor: Implementation;
  plainSql: Implementation;
  countersign(criteria?: Criterion[]): Implementation;
  /** The path that agents take: the task has criteria of its own, and is claimed after it is created. */
  withClaim: Record<'floor' | 'countersign', Implementation>;
  close(): Promise<void>;
}

export async function openImplementations(cluster: Cluster): Promise<Implementations> {
  const { operator, db, env } = cluster;
  await db.query('create table documents as select true as embedded from generate_series(1, 100)');
  const floorWorker = await cluster.addProcess('floor', [
    '--import',
    'tsx',
    fileURLToPath(new URL('./floor-worker.ts', import.meta.url)),
  ]);
  const services = openServices(readSettings(env), pino({ level: 'silent' }));
  const agent = await cluster.agent('bench');
  const startFloor = () => services.temporal.workflow.start('floor', { taskQueue: 'floor', workflowId: randomUUID() });
  const create = (criteria: Criterion[]) => operator.create({ title: 'Embed the documents', criteria });
  return {
    async floor() {
      const handle = await startFloor();
      return () => handle.executeUpdate('complete');
    },
    plainSql: () => withoutTemporal(services),
    countersign:
      (criteria = THREE_CRITERIA) =>
      async () => {
        const { id } = await create(criteria);
        return async () => requireVerified(await agent.complete(id, { result: RESULT }));
      },
    withClaim: {
      async floor() {
        const handle = await startFloor();
        await handle.executeUpdate('claim');
        return () => handle.executeUpdate('complete');
      },
      async countersign() {
        // A query of its own, so that no task gets a cached plan or probe result.
        const criteria = criteriaWith(`${QUERY} and '${randomUUID()}' <> ''`);
        const { id, claim_id } = await agent.claim((await create(criteria)).id);
        return async () => requireVerified(await agent.complete(id, { result: RESULT, claim_id }));
      },
    },
    async close() {
      await Promise.all([services.close(), floorWorker.stop()]);
    },
  };
}

/** The product's own rules, transactions and checkers, called in a row: no Temporal, and no HTTP. */
async function withoutTemporal({ db, sources }: Services): ReturnType<Implementation> {
  const criteria = THREE_CRITERIA.map(BUILT_IN.withTraits);
  const spec = { title: 'Embed the documents', criteria, depends_on: [], max_attempts: 3, lease: '1h' };
  let task = newTask(randomUUID(), spec, Date.now());
  await transaction(db, (tx) => writeNewTask(tx, task, creationEvent('bench', spec)));
  await markStarted(db, task.id);

  async function apply(command: Command): Promise<void> {
    const decision = transition(task, command, Date.now());
    const request = command.actor ? { actor: command.actor, key: randomUUID(), fingerprint: '' } : undefined;
    const { status } = await writeDecision(db, { before: task, decision, request });
    if (status !== 'recorded' || 'refusal' in decision) throw new Error(`${command.type} was ${status}`);
    task = decision.task;
  }

  return async () => {
    await apply({ type: 'complete', actor: 'bench', result: RESULT, new_claim_id: randomUUID() });
    const { signal } = new AbortController();
    const [values, timeoutMs] = [{ task_id: task.id, started_at: task.created_at }, 30_000];
    const query = queryFunction(sources, { values, timeoutMs, cancelled: signal });
    const context: CheckContext = {
      ...{
        query,
        signal,
        cancelled: signal,
        result: RESULT,
        commandEnv: null,
        mask: (text: string) => text,
        httpHosts: [],
        reports: [],
      },
      ...{ beganAt: undefined, earlierStamp: null, keepsEvidence: false, isLastTry: true, timeoutMs },
      placeholders: values,
      workspace: async () => '',
      claimPeriods: async () => ({ periods: [], now: Date.now() }),
    };
    const checks = await Promise.all(
      task.criteria.map(async (criterion, index) =>
        toCheck(criterion, index, await BUILT_IN.check(criterion, context, undefined)),
      ),
    );
    await apply({ type: 'checked', actor: null, attempt: 1, criteria_revision: 1, round: 1, checks });
    requireVerified(task);
  };
}

function requireVerified({ id, state }: Pick<Task, 'id' | 'state'>): void {
  if (state !== 'verified') throw new Error(`${id} is ${state}, so its time would mean nothing`);
}
