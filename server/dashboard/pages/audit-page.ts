import { html } from 'hono/html';
import type { Audit } from '../../../core/contract/audit.ts';
import { invoke } from '../../../operations/api.ts';
import { meter, scoreChart } from '../charts.ts';
import type { Html, View, Visit } from '../layout.ts';
import { itemsIn, pager, windowOf } from '../paging.ts';
import { emptyState, filterForm, idLinks, pathWith, routineLink, taskLink, textFilter } from '../parts.ts';

const IDS_SHOWN = 8;
const PAGE_SIZE = 100;

type Finding = Audit['findings'][number];

export async function auditPage(visit: Visit): Promise<View> {
  const { label, finding } = visit.query;
  const audit = await invoke(visit.call, 'GET /v1/audit', { label });
  const chosen = audit.findings.find(({ kind }) => kind === finding);
  if (chosen) return { title: 'Audit', body: html`<h1>Audit</h1>${wholeFinding(visit, chosen)}` };

  const findings = audit.findings.map((found) => {
    const more = found.count > IDS_SHOWN && pathWith('/audit', { finding: found.kind, label });
    const links = idLinks(found.task_ids.slice(0, IDS_SHOWN), linkOf(found));
    return findingCard(found, html`${links}${more && html`<p><a href="${more}">Show more</a></p>`}`);
  });
  const body = html`<h1>Audit</h1>${filterForm('/audit', [textFilter(visit, 'label', 'Label')])}
    ${audit.total > 0 && scores(audit)}
    ${findings.length > 0 ? findings : emptyState('No findings', html`The audit looked at ${audit.total} tasks.`)}`;
  return { title: 'Audit', body };
}

function scores({ score, dimensions, history }: Audit): Html {
  const parts = Object.entries(dimensions).flatMap(([name, part]) =>
    part === null
      ? []
      : html`<div><dt>${name.replace('_', ' ')}</dt><dd>${meter(part / 10, part.toFixed(1))}</dd></div>`,
  );
  return html`<div class="pair">
    <section class="card"><h2>Audit score</h2><p><b class="score">${score?.toFixed(1)}</b> of 10</p>
      ${history.length > 0 && scoreChart(history)}</section>
    <section class="card"><h2>What the score is made of</h2><dl class="facts">${parts}</dl></section>
  </div>`;
}

function wholeFinding(visit: Visit, finding: Finding): Html {
  const { count, task_ids } = finding;
  const window = windowOf(visit, task_ids.length, PAGE_SIZE);
  const cut = count > task_ids.length && html`<p class="muted">The audit names the first ${task_ids.length}.</p>`;
  return findingCard(
    finding,
    html`${cut}${idLinks(itemsIn(window, task_ids), linkOf(finding))}${pager(visit, window)}`,
  );
}

function findingCard({ summary, count, command }: Finding, ids: Html): Html {
  return html`<section class="card"><h2>${summary}: ${count}</h2>${ids}
    <p class="muted">What to do: <code>${command}</code></p></section>`;
}

function linkOf({ kind }: Finding): (id: string) => Html {
  return kind.endsWith('_routines') ? routineLink : taskLink;
}
