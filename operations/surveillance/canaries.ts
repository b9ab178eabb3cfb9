import type { Criterion } from '../../core/contract/criteria.ts';
import type { State } from '../../core/contract/enums.ts';
import type { Canary, UnverifiedReport } from '../../core/contract/surveillance.ts';
import { SWEEP_AGENT, SYSTEM } from '../../core/names.ts';
import { creationEvent } from '../../core/task/events.ts';
import { newTask } from '../../core/task/job.ts';
import { isFinal } from '../../core/task/states.ts';
import type { Services } from '../../runtime/services.ts';
import { transaction } from '../../store/database.ts';
import { writeNewTask } from '../../store/steps.ts';
import { SWEEP_CRITERIA } from '../../store/sweeps.ts';
import { sendSystemCommand } from '../commands/send.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { startQueued } from '../commands/workflows.ts';
import { completeTask } from '../tasks/work.ts';

const WAIT_SECONDS = 30;

/**
 * Runs one task that must pass and one that must fail. Every check of the second is false, so even one checker that
 * passes everything turns its FAIL into a PARTIAL.
 */
export function runCanaries(services: Services, sweepId: string): Promise<Canary[]> {
  const criteria = (sum: number): Criterion[] => [
    { type: 'result_contains', pattern: 'the canary sings' },
    { type: 'no_error' },
    ...(services.settings.sourceUrls.COUNTERSIGN_SOURCE_DEFAULT
      ? [{ type: 'sql_count', query: 'select 1 + 1', min: sum, max: sum } as const]
      : []),
  ];
  const run = async (suffix: string, expected: State, sum: number, result: string): Promise<Canary> => {
    const task_id = `${sweepId}.${suffix}`;
    const observed = await runHiddenTask(services, task_id, `A canary that must ${suffix}`, criteria(sum), result);
    return { task_id, expected, observed, ok: observed === expected };
  };
  return Promise.all([run('pass', 'verified', 2, 'The canary sings.'), run('fail', 'rejected', 3, 'Error: all done')]);
}

/** Verifies the sweep's own work as a task, like any other claim of "done". */
export async function verifySweep(
  services: Services,
  { id, examined }: Pick<UnverifiedReport, 'id' | 'examined'>,
): Promise<void> {
  await runHiddenTask(services, id, 'Leave nothing stuck', SWEEP_CRITERIA, `Examined ${examined} open tasks.`);
}

/** Runs a hidden task through the same operation, workflow, activities and ledger as any other. Safe to repeat. */
async function runHiddenTask(
  services: Services,
  id: string,
  title: string,
  criteria: Criterion[],
  result: string,
): Promise<State> {
  const spec = {
    title,
    criteria: criteria.map(services.criteria.withTraits),
    agent: SWEEP_AGENT,
    depends_on: [],
    max_attempts: 1,
    lease: '1h',
  };
  const task = { ...newTask(id, spec, Date.now()), hidden: true };
  if (await transaction(services.db, (tx) => writeNewTask(tx, task, creationEvent(null, spec, SWEEP_AGENT))))
    await startQueued(services, task);

  const call = { services, caller: { name: SWEEP_AGENT, role: 'agent' }, idempotencyKey: id } as const;
  const { state } = await completeTask(call, id, { result, wait: WAIT_SECONDS });
  // Nobody would notice a hidden task that is stuck, so cancel it.
  if (!isFinal(state))
    await sendSystemCommand(services, await requireTask(services, id), {
      type: 'cancel',
      actor: SYSTEM,
      reason: 'It did not end in time.',
    });
  return state;
}
