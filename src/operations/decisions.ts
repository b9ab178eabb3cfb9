import type { ActionBody } from '../core/contract/requests.ts';
import type { CreatedTask, TaskView } from '../core/contract/responses.ts';
import { execute } from './dispatch.ts';
import { type Call, identify } from './idempotency.ts';
import { vetCriteria, vetDependencies } from './preflight.ts';
import { taskView } from './views.ts';

/** A decision is about the attempt and the criteria that the operator names, or else those of this moment. */
export async function judgeTask(
  call: Call,
  id: string,
  type: 'approve' | 'reject',
  body: ActionBody<'approve' | 'reject'>,
): Promise<TaskView> {
  const task = await execute(call, id, identify(call, type, id, body), (current) => ({
    ...body,
    type,
    actor: call.caller.name,
    attempt: body.attempt ?? current.attempts,
    criteria_revision: body.criteria_revision ?? current.criteria_revision,
  }));
  return taskView(call.services, task);
}

type Steering = { [Type in 'retry' | 'reassign' | 'cancel']: { type: Type } & ActionBody<Type> };

export async function steerTask(call: Call, id: string, steering: Steering[keyof Steering]): Promise<TaskView> {
  const task = await execute(call, id, identify(call, id, steering), () => ({ ...steering, actor: call.caller.name }));
  return taskView(call.services, task);
}

export async function amendTask(call: Call, id: string, body: ActionBody<'amend'>): Promise<CreatedTask> {
  const { services } = call;
  const { reason, criteria, workspace, depends_on } = body;
  const warnings = await vetCriteria(services, id, criteria ?? []);
  const task = await execute(call, id, identify(call, 'amend', id, body), async () => {
    const dependencies = depends_on && { depends_on, waiting_for: await vetDependencies(services, depends_on) };
    return { type: 'amend', actor: call.caller.name, reason, criteria, workspace, dependencies };
  });
  return { ...taskView(services, task), warnings };
}
