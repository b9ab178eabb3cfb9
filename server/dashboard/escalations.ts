import { html } from 'hono/html';
import type { EscalationView, Page } from '../../core/contract/responses.ts';
import { count, excerpt } from '../../core/text.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { checkHealth } from '../../operations/surveillance/health.ts';
import { showChoices } from '../../operations/tasks/decisions.ts';
import { showTask } from '../../operations/tasks/reads.ts';
import { invoke } from '../routes/index.ts';
import { decisionForms } from './decisions.ts';
import type { Html, View, Viewer } from './layout.ts';
import { ago, badge, checkTable, emptyState, pager, similarFailures, taskLink } from './parts.ts';

const PAGE_SIZE = 20;
/** For these reasons the page shows the checks, since the escalation's detail adds nothing to them. */
const EXPLAINED_BY_CHECKS = ['attempts_exhausted', 'fixes_exhausted', 'check_error', 'needs_review'];

export async function escalationsPage(call: Call, viewer: Viewer, cursor: string | undefined): Promise<View> {
  const [{ items, next_cursor }, health] = await Promise.all([
    invoke<Page<EscalationView>>(call, 'GET /v1/escalations', { cursor, limit: PAGE_SIZE }),
    checkHealth(call.services),
  ]);
  const cards = await Promise.all(items.map((escalation) => card(call, viewer, escalation)));
  const faults = health.checks.filter(({ ok }) => !ok);
  const body = html`<h1>What needs me</h1>
    ${faults.map(({ cause, mend }) => html`<p class="notice bad" role="alert">${cause} ${mend}</p>`)}
    ${
      items.length > 0
        ? html`<p class="muted">${count(items.length, 'open escalation')}${next_cursor && ' on this page'}, oldest first.
            ${viewer.role !== 'operator' && "Deciding takes an operator's token."}</p>${cards}`
        : emptyState(
            'Nothing needs you',
            html`A task comes here when it waits for approval, runs out of attempts, is blocked or gets stuck.
              Meanwhile, see <a href="/tasks">all tasks</a>.`,
          )
    }
    ${pager(viewer.at, next_cursor)}`;
  return { title: 'Needs me', body };
}

async function card(call: Call, viewer: Viewer, escalation: EscalationView): Promise<Html> {
  const { task_id, subject, reason, detail, opened_at, acknowledged_by, similar_failures } = escalation;
  const about = task_id === null ? undefined : await showChoices(call, task_id);
  const task = about?.task;
  const checks = EXPLAINED_BY_CHECKS.includes(reason)
    ? task?.verification?.checks.filter(({ status }) => status !== 'pass')
    : [];
  const result = task && reason === 'needs_review' && (await showTask(call.services, task.id)).last_result;
  return html`<article class="card">
    <h2>${badge(reason, reason === 'needs_review' ? 'plain' : 'bad')} ${task ? taskLink(task.id, task.title) : subject}</h2>
    <p class="muted">${task && `${task.id} · ${task.agent ?? 'no agent'} · attempt ${task.attempts} of ${task.max_attempts} · `}${ago(opened_at)}
      ${acknowledged_by && `· ${acknowledged_by} is on it`}</p>
    ${result && html`<blockquote class="verbatim">${excerpt(result, 600)}</blockquote>`}
    ${checks?.length ? checkTable(checks) : html`<p class="verbatim">${detail}</p>`}
    ${similarFailures(similar_failures)}
    ${decisionForms(viewer, about, escalation)}
  </article>`;
}
