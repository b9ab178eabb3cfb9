import { html } from 'hono/html';
import type { Audit } from '../../core/contract/audit.ts';
import { showAuditWithTrend } from '../../operations/audit/audit.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { meter, scoreChart, verdictChart } from './charts.ts';
import type { Html, View, Viewer } from './layout.ts';
import { emptyState, pager, table, taskLink } from './parts.ts';

const PAGE_SIZE = 25;
const IDS_SHOWN = 5;

export async function agents({ services }: Call, viewer: Viewer, cursor: string | undefined): Promise<View> {
  const { audit, days } = await showAuditWithTrend(services);
  const start = Number(cursor) || 0;
  const longest = Math.max(audit.agents.length, audit.false_claims?.length ?? 0);
  const next = start + PAGE_SIZE < longest ? `${start + PAGE_SIZE}` : null;
  const advice = html`Create one with <code>countersign task create FILE</code>. The charts fill as verdicts come in.`;
  const body =
    audit.total === 0
      ? emptyState('No tasks yet', advice)
      : html`<section class="card"><h2>False claims</h2>${falseClaims(audit, start)}</section>
        <section class="card"><h2>Passed at the first try</h2>${firstTries(audit, start)}${pager(viewer.at, next)}</section>
        <div class="pair">
          <section class="card"><h2>Verdicts, last ${days.length} days</h2>${verdictChart(days)}</section>
          <section class="card"><h2>Audit score</h2><p><b class="score">${audit.score?.toFixed(1)}</b> of 10</p>
            ${scoreChart(audit.history)}</section>
        </div>
        <section class="card"><h2>What the score is made of</h2>${dimensions(audit)}${findings(audit)}</section>`;
  return { title: 'Agents', body: html`<h1>Which agents can I trust</h1>${body}` };
}

function falseClaims({ false_claims: agents = [] }: Audit, start: number): Html {
  if (agents.length === 0) return html`<p class="muted">No "done" has been checked yet.</p>`;
  const rows = agents
    .slice(start, start + PAGE_SIZE)
    .map(({ agent, rate, claims, false_claims, turned_back }) => [
      agentLink(agent),
      meter(rate, `${Math.round(100 * rate)}%`, 1 - rate),
      `${false_claims} of ${claims}`,
      turned_back,
    ]);
  return table('False claims', ['Agent', 'Said "done" and was not', 'False claims', 'Turned back by a hook'], rows);
}

function agentLink(agent: string): Html {
  return html`<a href="/tasks?agent=${encodeURIComponent(agent)}">${agent}</a>`;
}

function firstTries({ agents }: Audit, start: number): Html {
  if (agents.length === 0) return html`<p class="muted">No first attempt has had its verdict yet.</p>`;
  const rows = agents
    .toSorted((a, b) => a.rate - b.rate || b.first_tries - a.first_tries)
    .slice(start, start + PAGE_SIZE)
    .map(({ agent, rate, passed, first_tries }) => [
      agentLink(agent),
      meter(rate, `${Math.round(100 * rate)}%`),
      `${passed} of ${first_tries}`,
    ]);
  return table('First tries', ['Agent, least trusted first', 'Pass rate', 'First tries'], rows);
}

function dimensions(audit: Audit): Html {
  const scored = Object.entries(audit.dimensions).flatMap(([name, score]) =>
    score === null
      ? []
      : html`<div><dt>${name.replace('_', ' ')}</dt><dd>${meter(score / 10, score.toFixed(1))}</dd></div>`,
  );
  return html`<dl class="facts">${scored}</dl>`;
}

function findings({ findings }: Audit): Html | false {
  const rows = findings.map(({ kind, summary, count, task_ids }) => [
    summary,
    count,
    task_ids.slice(0, IDS_SHOWN).map((id) => html`${kind.endsWith('_routines') ? id : taskLink(id)} `),
  ]);
  return rows.length > 0 && table('Findings', ['Finding', 'Count', 'Among them'], rows);
}
