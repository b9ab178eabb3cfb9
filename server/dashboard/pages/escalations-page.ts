import { html } from 'hono/html';
import { parse } from '../../../core/contract/parse.ts';
import type { EscalationView, TaskView } from '../../../core/contract/responses.ts';
import { count, excerpt } from '../../../core/text.ts';
import { showAgentNames, showBlocker, showSubmitters } from '../../../operations/audit/agents.ts';
import { isOnlyInReview, type Offer, offerToResolve, showChoices } from '../../../operations/choices/offers.ts';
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
import { filteredView, textFilter } from '../filters.ts';
import type { Html, View, Visit } from '../layout.ts';
import { pager, windowOf } from '../paging.ts';
import { agentList, ago, causeBadge, emptyState, pathWith, similarFailures, taskLink } from '../parts.ts';
import { checkList, withoutFindings } from '../review/checks.ts';
import { spellOutLines } from '../review/diff-lines.ts';
import { questionSummary } from '../review/question.ts';

const PAGE_SIZE = 20;
/** How many of each group are shown beside the other groups. */
const PREVIEW_SIZE = 3;

interface Entry {
  escalation: EscalationView;
  task: TaskView | undefined;
  offers: Offer[];
  /** Why Approve is not offered. */
  withheld: string | undefined;
}

/** Shown by the style on a card or group that browser/live.js has left as it was. */
const OUTDATED = html`<p class="notice fair outdated">This has changed or left the list. It stays as you saw it while you use it,
  and a decision is refused if its task has moved on.</p>`;

export function escalationsPage(visit: Visit): Promise<View> {
  const filters = [textFilter(visit, 'q', 'Id, title or cause'), textFilter(visit, 'label', 'Label')];
  return filteredView(visit, { title: 'Needs me', heading: 'What needs me', filters }, () => openEscalations(visit));
}

async function openEscalations(visit: Visit): Promise<Html> {
  const { call, viewer } = visit;
  const { cause, ...filter } = parse(escalationQuery, visit.query);
  const { q, label, like } = filter;
  const [all, health, agents] = await Promise.all([
    showEscalationGroups(call.services, filter),
    checkHealth(call.services),
    showAgentNames(call.services),
  ]);
  // Once the group that was asked for has been decided, the page shows what else is open.
  const chosen = all.find(({ reason }) => reason === cause);
  const groups = chosen ? [chosen] : all;
  const sections = await Promise.all(groups.map((group) => section(visit, group, filter, groups.length === 1)));
  const total = all.reduce((sum, group) => sum + group.total, 0);
  const isFiltered = Boolean(q || label || like);
  const causes = all.map(
    ({ reason, total }) =>
      html`<a href="${pathWith('/', { cause: reason, ...filter })}" aria-current="${reason === cause ? 'true' : 'false'}">${reason.replaceAll('_', ' ')} <b>${total}</b></a>`,
  );
  return html`
    ${health.checks.map(({ ok, cause, mend }) => !ok && html`<p class="notice bad" role="alert">${cause} ${mend}</p>`)}
    ${
      total > 0
        ? html`<p class="muted">${count(total, 'open escalation')}${isFiltered && ' found'}, oldest first.
            ${like && html`These say the same. <a href="${pathWith('/', { q, label })}">Show the others too</a>.`}
            ${viewer.role !== 'operator' && "Deciding takes an operator's token."}</p>
          <nav class="causes" aria-label="Causes">${causes}</nav>${sections}${agentList(agents)}`
        : nothingOpen(isFiltered)
    }`;
}

function nothingOpen(isFiltered: boolean): Html {
  if (isFiltered) return emptyState('No escalation matches', html`<a href="/">Show all that are open</a>.`);
  return emptyState(
    'Nothing needs you',
    html`A task comes here when it waits for approval, runs out of attempts, is blocked or gets stuck.
      Meanwhile, watch <a href="/agents">the fleet</a>.`,
  );
}

async function section(visit: Visit, group: EscalationGroup, filter: OpenEscalations, isAlone: boolean): Promise<Html> {
  const { reason, total, newest_id, shared } = group;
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

  const linkTo = (like = filter.like): string =>
    pathWith('/', { cause: reason, q: filter.q, label: filter.label, like });
  const common = shared
    .filter((detail) => detail.total < total)
    .map(
      ({ detail, total, id }) =>
        html`<li><a href="${linkTo(id)}">${total} say</a> <q class="verbatim">${excerpt(detail, 200)}</q></li>`,
    );
  const name = reason.replaceAll('_', ' ');
  return html`<section class="group" id="cause-${reason}" data-version="${total}.${newest_id}" aria-label="${name}">
    <h2>${causeBadge(reason)} ${total} open</h2>${OUTDATED}
    ${common.length > 0 && html`<ul class="similar">${common}</ul>`}
    ${isSelectable && groupForm(visit, group, offers)}
    ${cards}
    ${isAlone ? pager(visit, window) : total > PREVIEW_SIZE && html`<p><a href="${linkTo()}">Show all ${total}</a></p>`}
  </section>`;
}

async function entryOf({ call }: Visit, escalation: EscalationView): Promise<Entry> {
  const {
    task,
    offers = [],
    withheld,
  } = escalation.task_id === null ? {} : await showChoices(call, escalation.task_id);
  // A redaction answers no escalation.
  const here = offers.filter(({ choice }) => choice !== 'redact' && !(task && isOnlyInReview(choice, task)));
  return {
    escalation,
    task,
    offers: [...here, ...offerToResolve(call, escalation, task)],
    withheld: withheld?.approve,
  };
}

async function card(visit: Visit, entry: Entry, isSelectable: boolean, submitters: Map<string, string>): Promise<Html> {
  const { escalation, task, offers, withheld } = entry;
  const { subject, reason, detail, opened_at, acknowledged_by, similar_failures } = escalation;
  const result = task && reason === 'needs_review' && (await showTask(visit.call.services, task.id)).last_result;
  const said = result ? html`<blockquote class="verbatim">${spellOutLines(excerpt(result, 600))}</blockquote>` : false;
  const blocker = task && reason === 'blocked' ? await showBlocker(visit.call.services, task.id) : undefined;
  const version = task && [task.state, task.attempts, task.criteria_revision, task.verification?.at, task.agent].join();
  return html`<article class="card" id="escalation-${escalation.id}" data-version="${version}">${OUTDATED}
    <h3>${isSelectable && tickBox(visit, escalation)} ${task ? taskLink(task.id, task.title) : subject}</h3>
    <p class="muted">${task && `${describeTask(task, submitters.get(task.id), blocker)} · `}${ago(opened_at)}
      ${acknowledged_by && `· ${acknowledged_by} is on it`}</p>
    ${(task && reason === 'needs_review' && questionSummary(task, said)) || [cause(detail, task), said]}
    ${similarFailures(similar_failures)}
    ${decisionForms(visit, offers, task, escalation)}
    ${offers.length > 0 && withheld && html`<p class="muted">${withheld}</p>`}
  </article>`;
}

/** A detail that ends in a list of checks has them set apart. */
function cause(detail: string, task: TaskView | undefined): Html {
  const checks = task?.verification?.checks.filter(({ status }) => status !== 'pass') ?? [];
  const lead = withoutFindings(detail, checks);
  return html`<p class="verbatim">${lead}</p>${task && lead !== detail.trim() && checkList(checks, task)}`;
}

function describeTask({ id, agent, attempts, max_attempts }: TaskView, submitter?: string, blocker?: string): string {
  const by = submitter && submitter !== agent ? ` by ${submitter}` : '';
  return `${id} · ${blocker ? `stopped by ${blocker}` : (agent ?? 'no agent')} · attempt ${attempts} of ${max_attempts}${by}`;
}
