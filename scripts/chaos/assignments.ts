// How tasks come to be: created, after a dependency, by a routine's trigger, or by its Schedule.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Criterion } from '../../client/index.ts';
import { type Agent, tryClaim, workOn } from './agents.ts';
import { SCHEDULED_ROUTINE } from './checker.ts';
import { INTERVENTIONS } from './operator.ts';
import { pick } from './random.ts';
import { type ChaosRun, unlessRefused, withRetries } from './run.ts';
import { rowExists, WORK, type Work, type WorkKind } from './work.ts';

const SAYS_SO: Criterion[] = [{ type: 'result_contains', pattern: 'finished' }, { type: 'no_error' }];
const MONTHS_AHEAD = `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;
const SHARE_WITH_OPERATOR = 1 / 4;

/** Returns the function that creates a task and has the agent work on it to its end. */
export function createAssigner(): (run: ChaosRun, agent: Agent, id: string, kind: WorkKind) => Promise<void> {
  /** The newest task that is going to be verified, which makes it safe to depend on. */
  let dependable: { id: string; ended: Promise<void> } | undefined;

  return async (run, agent, id, kind) => {
    const { operator, random, clientLog } = run;
    const work: Work = WORK[kind];
    const startsWithLie = ['repentant', 'lying'].includes(agent.character);
    const own = await work.prepare(run, { id, critical: random('critical', id) < 0.5, startsWithLie });
    const spec = { id, title: `Do ${id}`, agent: agent.name, ...own, criteria: [...own.criteria, ...SAYS_SO] };
    const dependency = kind === 'dependency' ? dependable : undefined;

    const key = { idempotencyKey: id };
    if (kind === 'routine') await withRetries(run, () => operator.createRoutine({ ...spec, cron: MONTHS_AHEAD }, key));
    let task = await withRetries(run, () =>
      kind === 'routine'
        ? operator.triggerRoutine(id, { idempotencyKey: `trigger ${id}` })
        : operator.create({ ...spec, depends_on: dependency ? [dependency.id] : [] }, key),
    );
    clientLog.created.push(task.id);

    const intervention =
      random('operator', id) < SHARE_WITH_OPERATOR ? pick(INTERVENTIONS, random('intervention', id)) : undefined;
    const ended = (async () => {
      // The agent tries too early on purpose. The checker finds a task that got ahead of its dependency.
      const claimed = dependency && (await tryClaim(run, agent, task.id));
      if (claimed) task = claimed;
      else await dependency?.ended;
      await workOn(run, agent, { task, work, id, intervention });
    })();
    if (agent.character !== 'lying' && intervention !== 'cancel') dependable = { id: task.id, ended };
    await ended;
    if (kind === 'routine') await deleteRoutine(run, id);
  };
}

/**
 * Works on the runs of a routine that its Schedule fires. The routine has to fire once more after `isOver`, which shows
 * that the Schedule has survived. Runs that the agent was too slow for are superseded.
 */
export async function workOnSchedule(run: ChaosRun, agent: Agent, isOver: () => boolean): Promise<void> {
  const id = SCHEDULED_ROUTINE;
  const criteria = [rowExists({ id, critical: true }), ...SAYS_SO];
  const routine = { id, title: 'Do the rounds', agent: agent.name, every: '10s', criteria };
  await withRetries(run, () => run.operator.createRoutine(routine, { idempotencyKey: id }));

  let next = 1;
  /** False if that run does not exist yet. */
  async function finishNextRun(): Promise<boolean> {
    const found = await unlessRefused(
      ['not_found'],
      withRetries(run, () => agent.client.get(`${id}.run-${next}`)),
    );
    if (!found) return false;
    const task = await unlessRefused(['wrong_state'], tryClaim(run, agent, found.id));
    if (task) await workOn(run, agent, { task, work: WORK.count, id });
    next += 1;
    return true;
  }
  const catchUp = async (): Promise<void> => {
    while (await finishNextRun());
  };
  const rest = (): Promise<void> => sleep(1000, undefined, { signal: run.stopped });

  while (!isOver()) await catchUp().then(rest);
  await catchUp();
  while (!(await finishNextRun())) await rest();
  await deleteRoutine(run, id);
  await catchUp();
}

/** A repeat finds the routine gone. */
function deleteRoutine(run: ChaosRun, id: string): Promise<unknown> {
  return unlessRefused(
    ['not_found'],
    withRetries(run, () => run.operator.deleteRoutine(id)),
  );
}
