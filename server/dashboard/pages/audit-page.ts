import { html } from 'hono/html';
import type { Audit } from '../../../core/contract/audit.ts';
import type { TaskView } from '../../../core/contract/responses.ts';
import { isFinal } from '../../../core/task/states.ts';
import { excerpt } from '../../../core/text.ts';
import { invoke } from '../../../operations/api.ts';
import { showAgentNames } from '../../../operations/audit/agents.ts';
import { shareThatNeededAPerson } from '../../../operations/audit/report.ts';
import { type Choice, showChoices } from '../../../operations/choices/offers.ts';
import { showTasksById } from '../../../operations/tasks/reads.ts';
import { meter, scoreChart } from '../charts.ts';
import { decisionForms } from '../decision-forms.ts';
import { filteredView, textFilter } from '../filters.ts';
import type { Html, View, Visit } from '../layout.ts';
import { itemsIn, pager, windowOf } from '../paging.ts';
import { agentList, emptyState, note, pathWith, routineLink, stateBadges, taskLink } from '../parts.ts';
import { routineButton } from './routines-page.ts';

const PREVIEW_SIZE = 5;
const PAGE_SIZE = 25;

/** The decisions that deal with a finding. None approves: that is done on the task's page, beside the evidence. */
const REMEDIES: Record<string, Choice[]> = {
  never_reviewed: ['recheck', 'cancel'],
  awaiting_verdict: ['recheck'],
  stuck_loops: ['retry', 'reassign', 'cancel'],
  no_agent: ['reassign'],
  regressed: ['reopen'],
};
/** These are about verified tasks, and can be dealt with all the same. */
const OUTLAST_THE_TASK = ['regressed', 'recheck_errors', 'heuristic_passes'];

type Finding = Audit['findings'][number];

export function auditPage(visit: Visit): Promise<View> {
  return filteredView(visit, { title: 'Audit', filters: [textFilter(visit, 'label', 'Label')] }, () => report(visit));
}

async function report(visit: Visit): Promise<Html> {
  const { label, finding } = visit.query;
  const audit = await invoke(visit.call, 'GET /v1/audit', { label });
  const agents = agentList(await showAgentNames(visit.call.services));
  const chosen = audit.findings.find(({ kind }) => kind === finding);
  if (chosen) return html`${await wholeFinding(visit, chosen)}${agents}`;

  const findings = audit.findings.map((found) => {
    const more = html`<p><a href="${pathWith('/audit', { finding: found.kind, label })}">Show more</a></p>`;
    return findingCard(visit, found, found.task_ids.slice(0, PREVIEW_SIZE), found.count > PREVIEW_SIZE && more);
  });
  return html`${audit.total > 0 && scores(audit)}${agents}
    ${findings.length > 0 ? await Promise.all(findings) : emptyState('No findings', html`The audit looked at ${audit.total} tasks.`)}`;
}

function scores(audit: Audit): Html {
  const { score, dimensions, history } = audit;
  const parts = Object.entries(dimensions).flatMap(([name, part]) =>
    part === null
      ? []
      : html`<div><dt>${name.replace('_', ' ')}</dt><dd>${meter(part / 10, part.toFixed(1))}</dd></div>`,
  );
  return html`<div class="pair">
    <section class="card"><h2>Audit score</h2><p><b class="score">${score?.toFixed(1)}</b> of 10</p>
      ${history.length > 0 && scoreChart(history)}
      <p>Verdicts that needed a person: ${shareThatNeededAPerson(audit)}</p></section>
    <section class="card"><h2>What the score is made of</h2><dl class="facts">${parts}</dl></section>
  </div>`;
}

function wholeFinding(visit: Visit, finding: Finding): Promise<Html> {
  const { count, task_ids } = finding;
  const window = windowOf(visit, task_ids.length, PAGE_SIZE);
  const cut = count > task_ids.length && html`<p class="muted">The audit names the first ${task_ids.length}.</p>`;
  return findingCard(visit, finding, itemsIn(window, task_ids), html`${pager(visit, window)}${cut}`);
}

async function findingCard(visit: Visit, finding: Finding, ids: string[], footer: Html | false): Promise<Html> {
  const { kind, summary, count, command } = finding;
  const card = (rows: Html[], advice: Html | false): Html =>
    html`<section class="card"><h2>${summary}: ${count}</h2>${advice}<ul class="items">${rows}</ul>${footer}</section>`;
  const inTerminal = html`<p class="muted">What to do: <code>${command}</code></p>`;
  if (kind.endsWith('_routines')) {
    const canResume = kind === 'paused_routines' && visit.viewer.role === 'operator';
    const rows = ids.map(
      (id) => html`<li>${routineLink(id)}${canResume && routineButton(visit, id, 'resume', 'Resume')}</li>`,
    );
    return card(rows, !canResume && inTerminal);
  }

  const found = await showTasksById(visit.call.services, ids);
  const tasks = ids.flatMap((id) => found.get(id) ?? []);
  const canBeFixed = (task: TaskView): boolean => !isFinal(task.state) || OUTLAST_THE_TASK.includes(kind);
  const rows = await Promise.all(
    tasks.map((task) => taskRow(visit, task, canBeFixed(task) ? (REMEDIES[kind] ?? []) : undefined)),
  );
  return card(rows, !REMEDIES[kind] && tasks.some(canBeFixed) && inTerminal);
}

/** `remedies` is undefined for a task that nothing can fix any more. */
async function taskRow(visit: Visit, task: TaskView, remedies: Choice[] | undefined): Promise<Html> {
  const { offers = [] } = remedies?.length ? await showChoices(visit.call, task.id) : {};
  const fitting = offers.filter(({ choice }) => remedies?.includes(choice));
  const waitsForPerson = task.waits?.on === 'person';
  const hasResultToReview = waitsForPerson && (task.state === 'pending_review' || task.state === 'done');
  const details = [
    task.id,
    task.agent,
    waitsForPerson && excerpt(task.waits?.detail ?? '', 140),
    !remedies && 'finished, so it stays as it is',
  ];
  return html`<li><div>${taskLink(task.id, task.title)} ${stateBadges(task)}${note(details.filter(Boolean).join(' · '))}</div>
    ${hasResultToReview && taskLink(task.id, 'Review')}
    ${fitting.length > 0 && decisionForms(visit, fitting, task)}</li>`;
}
