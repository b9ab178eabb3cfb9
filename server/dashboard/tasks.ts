import { html } from 'hono/html';
import { STATES } from '../../core/contract/enums.ts';
import type { Page, TaskView } from '../../core/contract/responses.ts';
import { describeCommit, diffstat } from '../../core/task/commit-text.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { invoke } from '../routes/index.ts';
import type { Html, View, Viewer } from './layout.ts';
import { ago, badge, emptyState, pager, table, taskLink, verdictBadges } from './parts.ts';

const PAGE_SIZE = 25;

export async function tasks(call: Call, viewer: Viewer, query: Record<string, string>): Promise<View> {
  const [state, agent, cursor] = [query.state || undefined, query.agent?.trim() || undefined, query.cursor];
  const page = await invoke<Page<TaskView>>(call, 'GET /v1/tasks', { state, agent, cursor, limit: PAGE_SIZE });
  const rows = page.items.map((task) => [
    html`${taskLink(task.id, task.title)}<br><small class="muted">${task.id}</small>`,
    badge(task.state),
    html`${verdictBadges(task)}${commitNote(task)}`,
    task.agent,
    `${task.attempts} of ${task.max_attempts}`,
    ago(task.updated_at),
  ]);
  const nothing =
    state || agent
      ? emptyState('No task matches', html`<a href="/tasks">Show all tasks</a>.`)
      : emptyState(
          'No tasks yet',
          html`Create one with <code>countersign task create FILE</code>, or take over a table of your own with <code>countersign import</code>.`,
        );
  const body = html`<h1>Tasks</h1>
    <form class="filters" action="/tasks">
      <label>State <select name="state"><option value="">any</option>
        ${STATES.map((name) => html`<option ${name === state && 'selected'}>${name}</option>`)}</select></label>
      <label>Agent <input name="agent" value="${agent}"></label>
      <button>Filter</button>
    </form>
    ${rows.length > 0 ? html`<div class="card">${table('Tasks', ['Task', 'State', 'Verdict', 'Agent', 'Attempts', 'Changed'], rows)}</div>` : nothing}
    ${pager(viewer.at, page.next_cursor)}`;
  return { title: 'Tasks', body };
}

function commitNote({ verification }: TaskView): Html | null {
  const git = verification?.git;
  return git
    ? html`<br><small class="muted">${describeCommit(git)}${git.diff && `: ${diffstat(git.diff)}`}</small>`
    : null;
}
