import { html } from 'hono/html';
import { STATES, VERDICTS } from '../../../core/contract/enums.ts';
import type { TaskView } from '../../../core/contract/responses.ts';
import { describeCommit, diffstat } from '../../../core/task/commit-text.ts';
import { excerpt } from '../../../core/text.ts';
import { invoke } from '../../../operations/api.ts';
import { describeUnknownAgent, showAgentNames, showSubmitters } from '../../../operations/audit/agents.ts';
import type { Html, View, Visit } from '../layout.ts';
import { pager } from '../paging.ts';
import {
  AGENT_LIST,
  agentList,
  ago,
  badge,
  emptyState,
  filterForm,
  labelLinks,
  note,
  selectFilter,
  table,
  taskLink,
  textFilter,
  verdictBadges,
} from '../parts.ts';

const PAGE_SIZE = 25;

export async function tasksPage(visit: Visit): Promise<View> {
  const { call, query } = visit;
  const filter = { q: query.q, state: query.state, verdict: query.verdict, label: query.label, agent: query.agent };
  const [page, agents] = await Promise.all([
    invoke(call, 'GET /v1/tasks', { ...filter, cursor: query.cursor, limit: PAGE_SIZE }),
    showAgentNames(call.services),
  ]);
  const submitters = await showSubmitters(call.services, page.items);
  const rows = page.items.map((task) => row(task, submitters.get(task.id)));
  const nothing = [...Object.values(filter), query.cursor].some(Boolean)
    ? emptyState(
        'No task matches',
        html`${filter.agent && describeUnknownAgent(filter.agent, agents)} <a href="/tasks">Show all tasks</a>.`,
      )
    : emptyState(
        'No tasks yet',
        html`Create one with <code>countersign task create FILE</code>, or take over a table of your own with <code>countersign import</code>.`,
      );
  const body = html`<h1>Tasks</h1>
    ${filterForm('/tasks', [
      textFilter(visit, 'q', 'Id or title'),
      selectFilter(visit, 'state', 'State', STATES),
      selectFilter(visit, 'verdict', 'Verdict', [...VERDICTS, 'PARTIAL,FAIL']),
      textFilter(visit, 'label', 'Label'),
      textFilter(visit, 'agent', 'Agent', AGENT_LIST),
    ])}${agentList(agents)}
    ${rows.length > 0 ? html`<div class="card">${table('Tasks', ['Task', 'State', 'Verdict', 'Agent', 'Attempts', 'Changed'], rows)}</div>` : nothing}
    ${pager(visit, page)}`;
  return { title: 'Tasks', body };
}

function row(task: TaskView, submitter: string | undefined): unknown[] {
  const { id, title, state, waits, labels, agent, verification } = task;
  const isOfAnother = verification?.verdict && submitter && submitter !== agent;
  return [
    html`${taskLink(id, title)}${note(html`${id} ${labelLinks(labels)}`)}`,
    html`${badge(state)} ${task.overdue && badge('overdue', 'bad')}
      ${waits && waits.on !== 'agent' && note(`${waits.on}: ${excerpt(waits.detail, 60)}`)}`,
    verification?.verdict || verification?.git
      ? html`${verdictBadges(task)}${isOfAnother && note(`for ${submitter}'s work`)}${commitNote(task)}`
      : null,
    agent,
    `${task.attempts} of ${task.max_attempts}`,
    ago(task.updated_at),
  ];
}

function commitNote({ verification }: TaskView): Html | null {
  const git = verification?.git;
  return git ? note(`${describeCommit(git)}${git.diff ? `: ${diffstat(git.diff)}` : ''}`) : null;
}
