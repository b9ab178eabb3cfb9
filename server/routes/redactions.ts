import { redactedTask } from '../../core/contract/redactions.ts';
import { ACTION_BODIES } from '../../core/contract/requests.ts';
import { redactTask } from '../../operations/erasure/redact.ts';
import { ok, type Route, route } from './route.ts';

export const REDACTION_ROUTES: Route[] = [
  route({
    method: 'post',
    path: '/v1/tasks/{id}/redact',
    summary: 'Remove the texts of a task and of its correction tasks, and keep the verdicts',
    permission: 'operate',
    input: ACTION_BODIES.redact,
    replies: { 200: ['The task as it is now. A worker deletes the Temporal histories afterwards.', redactedTask] },
    handle: (call, body, id) => ok(redactTask(call, id, body)),
  }),
];
