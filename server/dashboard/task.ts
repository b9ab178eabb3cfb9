import { html } from 'hono/html';
import type { ChangeSummary } from '../../core/contract/changes.ts';
import type { FileDiff } from '../../core/contract/git.ts';
import type { TaskDetail, TaskEvent } from '../../core/contract/responses.ts';
import { placeholderLines } from '../../core/task/briefing.ts';
import { describeColumns, describeKey, describeOmissions, describeTable, PAST_TENSE } from '../../core/task/changes.ts';
import { describeCommit, describeLines, diffstat, shortId } from '../../core/task/commit-text.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { showChoices } from '../../operations/tasks/decisions.ts';
import { showEvents, showTask } from '../../operations/tasks/reads.ts';
import { decisionForms } from './decisions.ts';
import type { Html, View, Viewer } from './layout.ts';
import { ago, badge, checkTable, pager, similarFailures, table, taskLink, verdictBadges } from './parts.ts';

const EVENTS_PER_PAGE = 100;

export async function task(call: Call, viewer: Viewer, id: string, cursor: string | undefined): Promise<View> {
  const shown = await showTask(call.services, id);
  const [{ choices }, { items: events }] = await Promise.all([
    showChoices(call, shown.id),
    showEvents(call.services, shown.id),
  ]);
  const escalations = shown.escalations.map(
    ({ reason, detail, similar_failures }) => html`<section class="card"><h2>Escalated: ${badge(reason, 'bad')}</h2>
      <p class="verbatim">${detail}</p>${similarFailures(similar_failures)}</section>`,
  );
  const start = Number(cursor) || 0;
  const next = start + EVENTS_PER_PAGE < events.length ? `${start + EVENTS_PER_PAGE}` : null;
  const body = html`<h1>${shown.title}</h1>
    <p>${badge(shown.state)} ${verdictBadges(shown)} <a href="${shown.workflow_url}" rel="noreferrer">History in the Temporal Web UI</a></p>
    ${facts(shown)}
    ${decisionForms(viewer, { task: shown, choices })}
    ${escalations}
    ${rechecks(shown)}
    <section class="card">${evidence(shown)}</section>
    ${changedFiles(shown.verification?.git?.diff)}
    ${shown.verification?.checks.map(({ name, changes }) => changes && changedRows(shown.id, name, changes))}
    ${quotation('What the agent said', shown.last_result)}
    ${quotation('What it was asked', shown.description)}
    ${quotation('Placeholders', placeholderLines(shown).join('\n'))}
    <section class="card"><h2>Timeline</h2>${timeline(events.slice(start, start + EVENTS_PER_PAGE))}${pager(viewer.at, next)}</section>`;
  return { title: shown.id, body };
}

function facts(task: TaskDetail): Html {
  const git = task.verification?.git;
  const entries = Object.entries({
    Id: task.id,
    Agent: task.agent,
    Attempts: `${task.attempts} of ${task.max_attempts}`,
    Corrects: task.root_id !== task.id && taskLink(task.root_id),
    'Continues in': task.correction_task_id && taskLink(task.correction_task_id),
    'Waits for': task.waiting_for.length > 0 && task.waiting_for.map((id) => html`${taskLink(id)} `),
    'Looks again until': task.waiting_until,
    Redo: task.redo === 'manual' && "only after an operator's retry",
    Runner: task.runner,
    Workspace: task.workspace,
    'Checked in': task.verification?.folder,
    Commit: git && describeCommit(git),
    Checks: task.commit && 'a fresh checkout of the commit',
  });
  return html`<dl class="facts">${entries.map(([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function evidence({ verification, expectations, state }: TaskDetail): Html {
  if (verification) {
    const { attempt, checks, decided_by, reason } = verification;
    return html`<h2>Checks of attempt ${attempt}</h2>${decided_by && html`<p>Decided by ${decided_by}: <q>${reason}</q></p>`}${checkTable(checks)}`;
  }
  const rows = expectations.map(({ name, expected, detail }) => [
    name,
    expected,
    detail && html`<code>${detail}</code>`,
  ]);
  const status = state === 'pending_review' ? 'The checks are running.' : 'Nothing has been checked yet.';
  return html`<h2>Criteria</h2><p class="muted">${rows.length > 0 ? status : 'It was imported without any.'}</p>
    ${rows.length > 0 && table('Criteria', ['Check', 'Expected', 'Detail'], rows)}`;
}

function rechecks({ rechecks }: TaskDetail): Html | null {
  if (!rechecks) return null;
  const { status, count, checked_at, holds_until, checks } = rechecks;
  return html`<section class="card"><h2>Rechecks ${status && badge(status)}</h2>
    <p class="muted">It has to hold until ${holds_until}.
      ${checked_at ? html`Rechecks so far: ${count}, the last ${ago(checked_at)}.` : 'No sweep has checked it yet.'}</p>
    ${checks.length > 0 && checkTable(checks, 'Rechecks')}</section>`;
}

function changedFiles(diff: FileDiff | undefined): Html | null {
  if (!diff) return null;
  const rows = diff.files.map((file) => [html`<code>${file.path}</code>`, file.change, describeLines(file)]);
  return html`<section class="card"><h2>Changed files</h2>
    <p>Since commit ${shortId(diff.base)}: ${diffstat(diff)}${diff.total > rows.length && `; the first ${rows.length} are listed`}</p>
    ${rows.length > 0 && table('Changed files', ['File', 'Change', 'Lines'], rows)}</section>`;
}

function changedRows(id: string, name: string, changes: ChangeSummary): Html {
  const rows = changes.rows.map((row) => [
    row.expected ? badge('expected', 'good') : badge('not expected', 'bad'),
    row.table,
    describeKey(row),
    PAST_TENSE[row.change],
    html`<span class="verbatim">${describeColumns(row)}</span>`,
  ]);
  return html`<section class="card"><h2>Changed rows: ${name}</h2>
    <p>${changes.tables.map(describeTable).join('; ') || 'No row changed.'}</p>
    ${rows.length > 0 && table(`Changed rows: ${name}`, ['Status', 'Table', 'Key', 'Change', 'Columns'], rows)}
    <p class="muted">${describeOmissions(changes).join(' ')}
      ${rows.length > 0 && html`For the values of all columns: <code>countersign task diff ${id} --values</code>`}</p></section>`;
}

function quotation(heading: string, text: string | null): Html | false {
  return (
    Boolean(text) &&
    html`<section class="card"><h2>${heading}</h2><blockquote class="verbatim" tabindex="0">${text}</blockquote></section>`
  );
}

function timeline(events: TaskEvent[]): Html {
  const items = events.map(
    ({
      at,
      from_state,
      to_state,
      summary,
    }) => html`<li><time class="muted" datetime="${at}">${at.slice(0, 19).replace('T', ' ')}Z</time>
      <span>${from_state !== to_state && badge(to_state)}</span><span>${summary}</span></li>`,
  );
  return html`<ol class="timeline">${items}</ol>`;
}
