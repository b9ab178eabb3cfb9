import { html } from 'hono/html';
import { parse } from '../../../core/contract/parse.ts';
import type { EscalationView, TaskView } from '../../../core/contract/responses.ts';
import { count, excerpt } from '../../../core/text.ts';
import { showAgentNames, showBlocker, showSubmitters } from '../../../operations/audit/agents.ts';
import { type Offer, offerToResolve, showChoices } from '../../../operations/choices/offers.ts';
import { checkHealth } from '../../../operations/health/health.ts';
import {
  type EscalationGroup,
  type OpenEscalations,
  showEscalationGroups,
  showOpenEscalations,
} from '../../../operations/surveillance/escalations.ts';
import { showTask } from '../../../operations/tasks/reads.ts';
import { decisionForms, groupForm, tickBox } from '../decision-forms.ts';
import { escalationQuery } from '../decisions.ts';
import type { Html, View, Visit } from '../layout.ts';
import { pager, windowOf } from '../paging.ts';
import {
  agentList,
  ago,
  badge,
  checkTable,
  emptyState,
  filterForm,
  pathWith,
  similarFailures,
  taskLink,
  textFilter,
} from '../parts.ts';

const PAGE_SIZE = 20;
/** How many of each group are shown beside the other groups. */
const PREVIEW_SIZE = 3;
/** For these reasons the page shows the checks, since the escalation's detail adds nothing to them. */
const EXPLAINED_BY_CHECKS = ['attempts_exhausted', 'fixes_exhausted', 'check_error', 'needs_review'];

interface Entry {
  escalation: EscalationView;
  task: TaskView | undefined;
  offers: Offer[];
}

export async function escalationsPage(visit: Visit): Promise<View> {
  const { call, viewer } = visit;
  const { cause, q, label } = parse(escalationQuery, visit.query);
  const [all, health, agents] = await Promise.all([
    showEscalationGroups(call.services, { q, label }),
    checkHealth(call.services),
    showAgentNames(call.services),
  ]);
  // Once the group that was asked for has been decided, the page shows what else is open.
  const chosen = all.find(({ reason }) => reason === cause);
  const groups = chosen ? [chosen] : all;
  const sections = await Promise.all(groups.map((group) => section(visit, group, { q, label }, groups.length === 1)));
  const total = all.reduce((sum, group) => sum + group.total, 0);
  const isFiltered = Boolean(q || label);
  const causes = all.map(
    ({ reason, total }) =>
      html`<a href="${pathWith('/', { cause: reason, q, label })}" aria-current="${reason === cause ? 'true' : 'false'}">${reason.replaceAll('_', ' ')} <b>${total}</b></a>`,
  );
  const body = html`<h1>What needs me</h1>
    ${health.checks.map(({ ok, cause, mend }) => !ok && html`<p class="notice bad" role="alert">${cause} ${mend}</p>`)}
    ${(total > 0 || isFiltered) && filterForm('/', [textFilter(visit, 'q', 'Id, title or cause'), textFilter(visit, 'label', 'Label')])}
    ${
      total > 0
        ? html`<p class="muted">${count(total, 'open escalation')}${isFiltered && ' found'}, oldest first.
            ${viewer.role !== 'operator' && "Deciding takes an operator's token."}</p>
          <nav class="causes" aria-label="Causes">${causes}</nav>${sections}${agentList(agents)}`
        : nothingOpen(isFiltered)
    }`;
  return { title: 'Needs me', body };
}

function nothingOpen(isFiltered: boolean): Html {
  if (isFiltered) return emptyState('No escalation matches', html`<a href="/">Show all that are open</a>.`);
  return emptyState(
    'Nothing needs you',
    html`A task comes here when it waits for approval, runs out of attempts, is blocked or gets stuck.
      Meanwhile, see <a href="/tasks">all tasks</a>.`,
  );
}

async function section(visit: Visit, group: EscalationGroup, filter: OpenEscalations, isAlone: boolean): Promise<Html> {
  const { reason, total, shared } = group;
  const window = windowOf(visit, total, PAGE_SIZE);
  const slice = isAlone ? window : { offset: 0, limit: PREVIEW_SIZE };
  const escalations = await showOpenEscalations(visit.call.services, { ...filter, reason }, slice);
  const entries = await Promise.all(escalations.map((escalation) => entryOf(visit, escalation)));
  const submitters = await showSubmitters(
    visit.call.services,
    entries.flatMap(({ task }) => task ?? []),
  );
  const offers = entries.flatMap((entry) => entry.offers);
  const isSelectable = total > 1 && offers.length > 0;
  const cards = await Promise.all(entries.map((entry) => card(visit, entry, isSelectable, submitters)));

  const linkTo = (q: string | undefined): string => pathWith('/', { cause: reason, q, label: filter.label });
  const common = shared
    .filter((detail) => detail.total < total)
    .map(
      ({ detail, total }) =>
        html`<li><a href="${linkTo(detail)}">${total} say</a> <q class="verbatim">${detail}</q></li>`,
    );
  const name = reason.replaceAll('_', ' ');
  return html`<section class="group" aria-label="${name}">
    <h2>${badge(reason, reason === 'needs_review' ? 'plain' : 'bad')} ${total} open</h2>
    ${common.length > 0 && html`<ul class="similar">${common}</ul>`}
    ${isSelectable && groupForm(visit, group, offers)}
    ${cards}
    ${isAlone ? pager(visit, window) : total > PREVIEW_SIZE && html`<p><a href="${linkTo(filter.q)}">Show all ${total}</a></p>`}
  </section>`;
}

async function entryOf({ call }: Visit, escalation: EscalationView): Promise<Entry> {
  const { task, offers = [] } = escalation.task_id === null ? {} : await showChoices(call, escalation.task_id);
  // A redaction answers no escalation, so only the task's own page offers it.
  const answers = offers.filter(({ choice }) => choice !== 'redact');
  return { escalation, task, offers: [...answers, ...offerToResolve(call, escalation, task)] };
}

async function card(visit: Visit, entry: Entry, isSelectable: boolean, submitters: Map<string, string>): Promise<Html> {
  const { escalation, task, offers } = entry;
  const { subject, reason, detail, opened_at, acknowledged_by, similar_failures } = escalation;
  const checks = EXPLAINED_BY_CHECKS.includes(reason)
    ? task?.verification?.checks.filter(({ status }) => status !== 'pass')
    : [];
  const result = task && reason === 'needs_review' && (await showTask(visit.call.services, task.id)).last_result;
  const blocker = task && reason === 'blocked' ? await showBlocker(visit.call.services, task.id) : undefined;
  return html`<article class="card">
    <h3>${isSelectable && tickBox(visit, escalation)} ${task ? taskLink(task.id, task.title) : subject}</h3>
    <p class="muted">${task && `${describeTask(task, submitters.get(task.id), blocker)} · `}${ago(opened_at)}
      ${acknowledged_by && `· ${acknowledged_by} is on it`}</p>
    ${result && html`<blockquote class="verbatim">${excerpt(result, 600)}</blockquote>`}
    ${checks?.length ? checkTable(checks, 'Checks', task) : html`<p class="verbatim">${detail}</p>`}
    ${similarFailures(similar_failures)}
    ${decisionForms(visit, offers, task, escalation)}
  </article>`;
}

function describeTask({ id, agent, attempts, max_attempts }: TaskView, submitter?: string, blocker?: string): string {
  const by = submitter && submitter !== agent ? ` by ${submitter}` : '';
  return `${id} · ${blocker ? `stopped by ${blocker}` : (agent ?? 'no agent')} · attempt ${attempts} of ${max_attempts}${by}`;
}
