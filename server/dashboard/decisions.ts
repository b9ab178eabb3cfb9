import { randomUUID } from 'node:crypto';
import { html } from 'hono/html';
import type { EscalationView } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import type { Choice, Decidable } from '../../operations/tasks/decisions.ts';
import { invoke } from '../routes/index.ts';
import type { Html, Viewer } from './layout.ts';

type Form = Record<string, string | undefined>;

interface Decision {
  label: string;
  effect: string;
  done: string;
  route: string;
  body?(form: Form): object;
}

const onTask = (action: string): string => `POST /v1/tasks/{id}/${action}`;
/** The attempt and revision that the operator saw. If the task has changed since, the decision has no effect. */
const seen = (form: Form): object => ({ attempt: Number(form.attempt), criteria_revision: Number(form.revision) });

const DECISIONS: Record<Choice | 'resolve', Decision> = {
  approve: {
    label: 'Approve',
    effect: 'Passes what waits for a person, and verifies the task.',
    done: 'Approved.',
    route: onTask('approve'),
    body: seen,
  },
  override: {
    label: 'Approve anyway',
    effect: 'Verifies the task although its checks have not passed. They stay on record.',
    done: 'Approved, overriding the checks.',
    route: onTask('approve'),
    body: (form) => ({ ...seen(form), override: true }),
  },
  reject: {
    label: 'Reject',
    effect: 'Ends this task. Its correction task, if it gets one, has your reason as feedback.',
    done: 'Rejected.',
    route: onTask('reject'),
    body: seen,
  },
  retry: {
    label: 'Retry',
    effect: 'Gets it moving: unblocks it, grants an attempt, checks again or creates the next fix.',
    done: 'Retried.',
    route: onTask('retry'),
  },
  recheck: {
    label: 'Check again',
    effect: 'Submits the last result again, to a correction task if this one has ended. No agent repeats the work.',
    done: 'The same result is being checked again.',
    route: onTask('retry'),
    body: () => ({ recheck: true }),
  },
  reassign: {
    label: 'Reassign',
    effect: 'Releases the claim. With no name, any agent may take it.',
    done: 'Reassigned.',
    route: onTask('reassign'),
    body: ({ agent }) => ({ agent: agent?.trim() || null }),
  },
  cancel: {
    label: 'Cancel task',
    effect: 'Ends it unverified, for good.',
    done: 'Cancelled.',
    route: onTask('cancel'),
  },
  reopen: {
    label: 'Reopen',
    effect: 'Creates a correction task, with your reason as its feedback. This task keeps its verdict.',
    done: 'Reopened.',
    route: onTask('reopen'),
  },
  resolve: {
    label: 'Resolve',
    effect: 'Closes this escalation, and changes nothing else.',
    done: 'Resolved.',
    route: 'POST /v1/escalations/{id}/resolve',
  },
};

/** One form for each decision, so that Enter in a field submits only the decision that the operator opened. */
export function decisionForms(viewer: Viewer, about: Decidable | undefined, escalation?: EscalationView): Html {
  const form = (name: keyof typeof DECISIONS, id: string): Html => {
    const { label, effect } = DECISIONS[name];
    const hidden = {
      id,
      csrf: viewer.csrf,
      back: viewer.at,
      key: randomUUID(),
      attempt: about?.task.attempts,
      revision: about?.task.criteria_revision,
    };
    return html`<details name="decision"><summary>${label}</summary>
      <form method="post" action="/decisions/${name}">
        <p class="muted">${effect}</p>
        ${Object.entries(hidden).map(([field, value]) => html`<input type="hidden" name="${field}" value="${value}">`)}
        ${name === 'reassign' && html`<label>Agent <input name="agent" maxlength="128"></label>`}
        <label class="wide">Reason <input name="reason" required maxlength="${LIMITS.reasonLength}" autocomplete="off"></label>
        <button class="primary">${label}</button>
      </form></details>`;
  };
  return html`<div class="decisions">${about?.choices.map((choice) => form(choice, about.task.id))}
    ${escalation && viewer.role === 'operator' && form('resolve', escalation.id)}</div>`;
}

export async function decide(call: Call, name: string, form: Form): Promise<void> {
  const { route, body } = decisionNamed(name) ?? refuse('not_found', 'There is no such decision.');
  const idempotencyKey = form.key?.slice(0, LIMITS.requestKeyLength);
  await invoke({ ...call, idempotencyKey }, route, { reason: form.reason, ...body?.(form) }, form.id);
}

export function decisionNamed(name = ''): Decision | undefined {
  return Object.hasOwn(DECISIONS, name) ? DECISIONS[name as Choice] : undefined;
}
