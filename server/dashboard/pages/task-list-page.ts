import { html } from 'hono/html';
import { STATES, VERDICTS } from '../../../core/contract/enums.ts';
import { parse } from '../../../core/contract/parse.ts';
import { taskFilter } from '../../../core/contract/requests.ts';
import type { TaskView } from '../../../core/contract/responses.ts';
import { describeCommit, diffstat } from '../../../core/task/commit-text.ts';
import { excerpt } from '../../../core/text.ts';
import { describeUnknownAgent, showAgentNames, showSubmitters } from '../../../operations/audit/agents.ts';
import { showTaskCount, showTasks } from '../../../operations/tasks/reads.ts';
import { filteredView, selectFilter, textFilter } from '../filters.ts';
import type { Html, View, Visit } from '../layout.ts';
import { pager } from '../paging.ts';
import {
  AGENT_LIST,
  agentList,
  ago,
  emptyState,
  labelLinks,
  note,
  stateBadges,
  table,
  taskLink,
  verdictBadges,
} from '../parts.ts';

const PAGE_SIZE = 25;

export function tasksPage(visit: Visit): Promise<View> {
  const filters = [
    textFilter(visit, 'q', 'Id or title'),
    selectFilter(visit, 'state', 'State', STATES),
    selectFilter(visit, 'verdict', 'Verdict', [...VERDICTS, 'PARTIAL,FAIL']),
    textFilter(visit, 'label', 'Label'),
    textFilter(visit, 'agent', 'Agent', AGENT_LIST),
  ];
  return filteredView(visit, { title: 'Tasks', filters }, () => taskList(visit));
}

async function taskList(visit: Visit): Promise<Html> {
  const { call, query } = visit;
  const given = { q: query.q, state: query.state, verdict: query.verdict, label: query.label, agent: query.agent };
  const filter = parse(taskFilter, { ...given, cursor: query.cursor, limit: PAGE_SIZE });
  const [page, { total, hasMore }, agents] = await Promise.all([
    showTasks(call.services, filter),
    showTaskCount(call.services, filter),
    showAgentNames(call.services),
  ]);
  const submitters = await showSubmitters(call.services, page.items);
  const rows = page.items.map((task) => row(task, submitters.get(task.id)));
  const nothing = [...Object.values(given), query.cursor].some(Boolean)
    ? emptyState(
        'No task matches',
        html`${filter.agent && describeUnknownAgent(filter.agent, agents)} <a href="/tasks">Show all tasks</a>.`,
      )
    : emptyState(
        'No tasks yet',
        html`Create one with <code>countersign task create FILE</code>, or take over a table of your own with <code>countersign import</code>.`,
      );
  const list = html`<p class="muted">${hasMore && 'Over '}${total.toLocaleString('en')} ${total === 1 ? 'task' : 'tasks'}, newest first.</p>
    <div class="card">${table('Tasks', ['Task', 'State', 'Verdict', 'Agent', 'Attempts', 'Changed'], rows)}</div>`;
  return html`${agentList(agents)}${rows.length > 0 ? list : nothing}${pager(visit, page)}`;
}

function row(task: TaskView, submitter: string | undefined): unknown[] {
  const { id, title, waits, labels, agent, verification } = task;
  const isOfAnother = verification?.verdict && submitter && submitter !== agent;
  return [
    html`${taskLink(id, title)}${note(html`${id} ${labelLinks(labels)}`)}`,
    html`${stateBadges(task)}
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
