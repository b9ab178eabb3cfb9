import type { Audit } from '../core/contract/audit.ts';
import type { TaskView } from '../core/contract/responses.ts';
import { rolesThatMay } from '../core/roles.ts';
import { transition } from '../core/rules/transition.ts';
import type { Command } from '../core/task/commands.ts';
import type { Services } from '../runtime/services.ts';
import { type DailyVerdicts, verdictsByDay } from '../store/counters.ts';
import { recordAudit } from './audit/audit.ts';
import type { Call } from './commands/idempotency.ts';
import { requireTask } from './tasks/reads.ts';
import { taskView } from './tasks/views.ts';

const DAYS_SHOWN = 30;

export type Choice = 'approve' | 'override' | 'reject' | 'retry' | 'reassign' | 'cancel';

export interface Decidable {
  task: TaskView;
  choices: Choice[];
}

export interface Trust {
  audit: Audit;
  days: DailyVerdicts[];
}

/** Asks the rules themselves, so that nothing is offered that would be refused. */
export async function showChoices({ services, caller }: Call, id: string): Promise<Decidable> {
  const task = await requireTask(services, id);
  const by = { actor: caller.name, reason: '', attempt: task.attempts, criteria_revision: task.criteria_revision };
  const allows = (command: Command): boolean =>
    rolesThatMay('operate').includes(caller.role) && !('refusal' in transition(task, command, Date.now()));
  const approve = allows({ ...by, type: 'approve' });
  const offered: Record<Choice, boolean> = {
    approve,
    retry: allows({ ...by, type: 'retry' }),
    reject: allows({ ...by, type: 'reject' }),
    reassign: allows({ ...by, type: 'reassign', agent: null }),
    override: !approve && allows({ ...by, type: 'approve', override: true }),
    cancel: allows({ ...by, type: 'cancel' }),
  };
  return {
    task: taskView(services, task),
    choices: (Object.keys(offered) as Choice[]).filter((name) => offered[name]),
  };
}

export async function showTrust(services: Services): Promise<Trust> {
  const [audit, days] = await Promise.all([recordAudit(services), verdictsByDay(services.db, DAYS_SHOWN)]);
  return { audit, days };
}
