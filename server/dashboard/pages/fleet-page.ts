import { html } from 'hono/html';
import ms from 'ms';
import type { EscalationView, TaskView } from '../../../core/contract/responses.ts';
import { excerpt, listSome } from '../../../core/text.ts';
import { type Attempt, type RecentVerdict, showFleet } from '../../../operations/surveillance/fleet.ts';
import type { Services } from '../../../runtime/services.ts';
import type { Html, View } from '../layout.ts';
import { badge, causeBadge, pathWith, taskLink, verdictBadges } from '../parts.ts';

const DELAYS = {
  stalled: ['held too long', 'bad'],
  within: ['a check needs more time', 'plain'],
  error: ['a check could not run', 'fair'],
} as const;

interface Row {
  id: string;
  /** Changes when the row is news, and not when only its time has moved on. */
  version: string | number;
  subject: Html;
  marks: Html | null;
  detail: string;
  time: Html;
}

export function fleetTabs(current: string): Html {
  const links = Object.entries({ '/agents': 'Now', '/agents/record': 'Track record' }).map(
    ([path, label]) => html`<a href="${path}" aria-current="${path === current ? 'true' : 'false'}">${label}</a>`,
  );
  return html`<nav class="causes" aria-label="Views">${links}</nav>`;
}

/** The same for every viewer, so that all open pages can share one rendering. */
export async function fleetPage(services: Services): Promise<View> {
  const { queued, held, beingChecked, waiting, escalations, verdicts, tasks } = await showFleet(services);
  const [working, checking] = [held[0]?.total ?? 0, beingChecked[0]?.total ?? 0];
  const stage = (href: string, label: string, total: number, tone = ''): Html =>
    html`<a class="card ${total > 0 && tone}" href="${href}"><b>${total.toLocaleString('en')}</b> ${label}</a>`;
  const more = (total: number, shown: unknown[], href: string): Html | false =>
    total > shown.length && html`<p><a href="${href}">And ${total - shown.length} more</a></p>`;
  const taskOf = ({ task_id }: { task_id: string | null }): TaskView | undefined => tasks.get(task_id ?? '');

  const body = html`<div class="heading"><h1 class="live">The fleet</h1>${fleetTabs('/agents')}</div>
    <nav class="stages" aria-label="Stages">
      ${stage('/tasks?state=pending', 'in the queue', queued)}
      ${stage('#held', 'being worked on', working)}
      ${stage('#checking', 'being checked', checking)}
      ${stage('/', 'for a person', waiting, 'fair')}
    </nav>
    <div class="pair fleet" id="fleet"><div id="under-way">
      ${list('held', 'Being worked on', held.map(attemptRow), 'No agent holds a task.', more(working, held, '/tasks?state=in_progress'))}
      ${list('checking', 'Being checked', beingChecked.map(attemptRow), 'No check is running.', more(checking, beingChecked, '/tasks?state=pending_review'))}
      ${list(
        'escalated',
        'Waiting for a person',
        escalations.map((escalation) => escalationRow(escalation, taskOf(escalation))),
        'Nothing needs a person.',
        more(waiting, escalations, '/'),
      )}
    </div>
      ${list(
        'verdicts',
        'Latest verdicts',
        verdicts.map((verdict) => verdictRow(verdict, taskOf(verdict))),
        'They come in here as agents complete their tasks.',
      )}
    </div>`;
  return { title: 'Fleet', body };
}

function list(name: string, heading: string, rows: Row[], empty: string, more: Html | false = false): Html {
  const items = rows.map(
    ({ id, version, subject, marks, detail, time }) => html`<li id="${name}-${id}" data-version="${version}">
      <div>${subject} ${marks}<small class="note muted verbatim">${detail}</small></div>${time}</li>`,
  );
  return html`<section class="card" id="${name}" aria-label="${heading}"><h2>${heading}</h2>
    <ol class="items" id="items-${name}">${items}</ol>${rows.length === 0 && html`<p class="muted">${empty}</p>`}${more}</section>`;
}

function attemptRow({ task_id, title, agent, attempt, max_attempts, since, delay }: Attempt): Row {
  return {
    id: task_id,
    version: since,
    subject: html`<b>${agent}</b> ${taskLink(task_id, title)}`,
    marks: delay && badge(DELAYS[delay][0], DELAYS[delay][1]),
    detail: `${task_id} · attempt ${attempt} of ${max_attempts}`,
    time: elapsed(since, (time) => `for ${time}`),
  };
}

function escalationRow({ id, subject, reason, detail, opened_at }: EscalationView, task: TaskView | undefined): Row {
  return {
    id,
    version: id,
    subject: task ? taskLink(task.id, task.title) : html`<a href="${pathWith('/', { cause: reason })}">${subject}</a>`,
    marks: causeBadge(reason),
    detail: excerpt(detail.replace(/\s+/g, ' '), 140),
    time: elapsed(opened_at, (time) => `for ${time}`),
  };
}

function verdictRow(given: RecentVerdict, task: TaskView | undefined): Row {
  const { id, task_id, agent, attempt, verdict, decided_by, failed, at } = given;
  // A PASS is a task's last verdict, so the task's marks are about it.
  const verdictMarks = verdict === 'PASS' && task ? verdictBadges(task) : badge(verdict);
  const details = [
    agent,
    `attempt ${attempt}`,
    decided_by && `decided by ${decided_by}`,
    failed.length > 0 && `failed: ${listSome(failed, 2)}`,
  ];
  return {
    id,
    version: id,
    subject: html`${verdictMarks} ${taskLink(task_id, task?.title)}`,
    marks: verdict === 'PASS' && task?.regressed ? badge('regressed') : null,
    detail: details.filter(Boolean).join(' · '),
    time: elapsed(at, (time) => `${time} ago`),
  };
}

function elapsed(at: string, phrase: (time: string) => string): Html {
  const time = ms(Math.max(1000, Date.now() - Date.parse(at)));
  return html`<time class="muted" datetime="${at}" title="${at}">${phrase(time)}</time>`;
}
