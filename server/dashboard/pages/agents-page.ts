import { html } from 'hono/html';
import type { Audit } from '../../../core/contract/audit.ts';
import { parse } from '../../../core/contract/parse.ts';
import { taskFilter } from '../../../core/contract/requests.ts';
import { describeChecks } from '../../../core/task/verdict.ts';
import { count, excerpt } from '../../../core/text.ts';
import {
  describeUnknownAgent,
  showAgentNames,
  showFalseClaimCount,
  showFalseClaims,
} from '../../../operations/audit/agents.ts';
import { showAuditWithTrend } from '../../../operations/audit/audit.ts';
import { meter, verdictChart } from '../charts.ts';
import type { Html, View, Visit } from '../layout.ts';
import { itemsIn, type PageWindow, pager, windowOf } from '../paging.ts';
import { ago, badge, emptyState, note, pathWith, table, taskLink } from '../parts.ts';
import { fleetTabs } from './fleet-page.ts';

const PAGE_SIZE = 25;

const oneAgent = taskFilter.pick({ agent: true, cursor: true }).required({ agent: true }).strip();

export async function recordPage(visit: Visit): Promise<View> {
  const { audit, days } = await showAuditWithTrend(visit.call.services);
  const window = windowOf(visit, Math.max(audit.agents.length, audit.false_claims?.length ?? 0), PAGE_SIZE);
  const advice = html`Create one with <code>countersign task create FILE</code>. The charts fill as verdicts come in.`;
  const body =
    audit.total === 0
      ? emptyState('No tasks yet', advice)
      : html`<section class="card"><h2>False claims</h2>${falseClaims(audit, window)}</section>
        <section class="card"><h2>Passed at the first try</h2>${firstTries(audit, window)}${pager(visit, window)}</section>
        <section class="card"><h2>Verdicts, last ${days.length} days</h2>${verdictChart(days)}</section>`;
  return {
    title: 'Track record',
    body: html`<div class="heading"><h1>Which agents can I trust</h1>${fleetTabs('/agents/record')}</div>${body}`,
  };
}

export async function failuresPage(visit: Visit): Promise<View> {
  const { services } = visit.call;
  const { agent, cursor } = parse(oneAgent, visit.query);
  const [total, page] = await Promise.all([
    showFalseClaimCount(services, agent),
    showFalseClaims(services, agent, cursor, PAGE_SIZE),
  ]);
  const rows = page.items.map(({ task_id, title, attempt, at, outcome, feedback }) => [
    html`${taskLink(task_id, title)}${note(`${task_id}, attempt ${attempt}`)}`,
    badge(outcome),
    html`<span class="verbatim">${excerpt(describeChecks(feedback), 300) || 'An operator rejected it.'}</span>`,
    ago(at),
  ]);
  const unknown = total === 0 && describeUnknownAgent(agent, await showAgentNames(services));
  const tasks = html`See also <a href="${pathWith('/tasks', { agent })}">the tasks that it has now, or had last</a>.`;
  const list =
    total === 0
      ? emptyState('No failures', unknown ? html`${unknown}` : tasks)
      : html`<p class="muted">${count(total, 'false claim')}, newest first. ${tasks}</p>
        <div class="card">${table('Failures', ['Task', 'Verdict', 'What failed', 'When'], rows)}</div>${pager(visit, page)}`;
  return { title: agent, body: html`<h1>Failures of ${agent}</h1>${list}` };
}

function falseClaims({ false_claims: agents = [] }: Audit, window: PageWindow): Html {
  if (agents.length === 0) return html`<p class="muted">No "done" has been checked yet.</p>`;
  const rows = itemsIn(window, agents).map(({ agent, rate, claims, false_claims, turned_back }) => [
    agentLink(agent),
    meter(rate, `${Math.round(100 * rate)}%`, 1 - rate),
    `${false_claims} of ${claims}`,
    turned_back,
  ]);
  return table('False claims', ['Agent', 'Said "done" and was not', 'False claims', 'Turned back by a hook'], rows);
}

function agentLink(agent: string): Html {
  return html`<a href="${pathWith('/agents/failures', { agent })}">${agent}</a>`;
}

function firstTries({ agents }: Audit, window: PageWindow): Html {
  if (agents.length === 0) return html`<p class="muted">No first attempt has had its verdict yet.</p>`;
  const leastTrustedFirst = agents.toSorted((a, b) => a.rate - b.rate || b.first_tries - a.first_tries);
  const rows = itemsIn(window, leastTrustedFirst).map(({ agent, rate, passed, first_tries }) => [
    agentLink(agent),
    meter(rate, `${Math.round(100 * rate)}%`),
    `${passed} of ${first_tries}`,
  ]);
  return table('First tries', ['Agent, least trusted first', 'Pass rate', 'First tries'], rows);
}
