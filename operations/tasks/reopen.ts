import type { ActionBody } from '../../core/contract/requests.ts';
import type { TaskView } from '../../core/contract/responses.ts';
import { feedbackFrom } from '../../core/task/verdict.ts';
import { findRechecks } from '../../store/rechecks.ts';
import { type Call, identifyRequest } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { taskView } from './views.ts';

/** Creates the next correction task of a verified task, with what its rechecks found as the feedback. */
export async function reopenTask(call: Call, id: string, body: ActionBody<'reopen'>): Promise<TaskView> {
  const { services, caller } = call;
  const task = await runCommand(call, id, identifyRequest(call, 'reopen', id, body), async (current) => {
    const { failures = {} } = (await findRechecks(services.db, current.id)) ?? {};
    return { type: 'reopen', actor: caller.name, ...body, regressions: feedbackFrom(Object.values(failures)) };
  });
  return taskView(services, task);
}
