import type { ClaimedTask, TaskView } from '../core/contract/responses.ts';
import { workflowId } from '../core/names.ts';
import { agentOf, attemptsLeft, liveClaim, type Task } from '../core/task.ts';
import type { Services } from './services.ts';

/** Leaves out the claim's id, which only its holder may know. */
export function taskView({ settings }: Services, task: Task): TaskView {
  const claim = liveClaim(task);
  const workflow = encodeURIComponent(workflowId(task.id));
  return {
    id: task.id,
    title: task.title,
    description: task.description,
    state: task.state,
    agent: agentOf(task),
    assignee: task.assignee,
    holder: claim?.agent ?? null,
    lease: task.lease,
    lease_expires_at: claim?.expires_at ?? null,
    attempts: task.attempts,
    attempts_left: attemptsLeft(task),
    max_attempts: task.max_attempts,
    criteria: task.criteria,
    criteria_revision: task.criteria_revision,
    depends_on: task.depends_on,
    waiting_for: task.waiting_for,
    workspace: task.workspace,
    stop_reason: task.stop_reason,
    verification: task.verification,
    feedback: task.feedback,
    root_id: task.root_id,
    correction_task_id: task.correction_task_id,
    workflow_url: `${settings.temporalUiUrl}/namespaces/${encodeURIComponent(settings.namespace)}/workflows/${workflow}`,
    created_at: task.created_at,
    updated_at: task.updated_at,
    started_at: task.started_at,
  };
}

export function claimedView(services: Services, task: Task): ClaimedTask {
  if (!task.claim) throw new Error(`${task.id} was claimed and has no claim`);
  return { ...taskView(services, task), claim_id: task.claim.id };
}
