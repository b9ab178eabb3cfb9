import { html } from 'hono/html';
import type { ChangeSummary } from '../../../core/contract/changes.ts';
import type { FileDiff } from '../../../core/contract/git.ts';
import type { TaskDetail, TaskEvent } from '../../../core/contract/responses.ts';
import { placeholderLines } from '../../../core/task/briefing.ts';
import {
  describeColumns,
  describeKey,
  describeOmissions,
  describeTable,
  PAST_TENSE,
} from '../../../core/task/changes.ts';
import { describeCommit, describeLines, diffstat, shortId } from '../../../core/task/commit-text.ts';
import { fieldFacts } from '../../../core/task/field-facts.ts';
import { showAgentNames, showSubmitters } from '../../../operations/audit/agents.ts';
import { showChoices } from '../../../operations/choices/offers.ts';
import { oncePerChain } from '../../../operations/search/similar-failures.ts';
import {
  type ChainLink,
  hasWorkflowHistory,
  showChain,
  showEvents,
  showTask,
} from '../../../operations/tasks/reads.ts';
import { decisionForms } from '../decision-forms.ts';
import type { Html, View, Visit } from '../layout.ts';
import { itemsIn, pager, windowOf } from '../paging.ts';
import {
  agentList,
  ago,
  badge,
  checkTable,
  facts,
  feedbackTable,
  labelLinks,
  routineLink,
  similarFailures,
  table,
  taskLink,
  utc,
  verdictBadges,
} from '../parts.ts';

const EVENTS_PER_PAGE = 100;

export async function taskPage(visit: Visit, id: string): Promise<View> {
  const { services } = visit.call;
  const shown = await showTask(services, id);
  const [{ offers }, { items: events }, chain, hasHistory, submitters, agents] = await Promise.all([
    showChoices(visit.call, shown.id),
    showEvents(services, shown.id),
    showChain(services, shown),
    hasWorkflowHistory(services, shown),
    showSubmitters(services, [shown]),
    showAgentNames(services),
  ]);
  const submitter = submitters.get(shown.id);
  const window = windowOf(visit, events.length, EVENTS_PER_PAGE);
  const body = html`<h1>${shown.title}</h1>
    <p>${badge(shown.state)} ${verdictBadges(shown)}
      ${hasHistory && html`<a href="${shown.workflow_url}" rel="noreferrer">History in the Temporal Web UI</a>`}</p>
    ${taskFacts(shown, chain)}
    ${chain.length > 1 && corrections(shown, chain)}
    ${decisionForms(visit, offers, shown)}${agentList(agents)}
    ${escalations(shown)}
    ${rechecks(shown)}
    ${feedback(shown)}
    <section class="card">${evidence(shown, submitter)}</section>
    ${changedFiles(shown.verification?.git?.diff)}
    ${shown.verification?.checks.map(({ name, changes }) => changes && changedRows(shown.id, name, changes))}
    ${quotation(`What ${submitter} said`, shown.last_result)}
    ${quotation('What it was asked', shown.description)}
    ${quotation('Placeholders', placeholderLines(shown).join('\n'))}
    <section class="card"><h2>Timeline</h2>${timeline(itemsIn(window, events))}${pager(visit, window)}</section>`;
  return { title: shown.id, body };
}

function taskFacts(task: TaskDetail, chain: ChainLink[]): Html {
  const previous = chain[chain.findIndex(({ id }) => id === task.id) - 1];
  const git = task.verification?.git;
  return facts({
    Id: task.id,
    Agent: task.agent,
    Attempts: `${task.attempts} of ${task.max_attempts}`,
    Labels: task.labels.length > 0 && labelLinks(task.labels),
    Due: task.due_at && html`${utc(task.due_at)} ${task.overdue && badge('overdue', 'bad')}`,
    Routine: task.routine_id && routineLink(task.routine_id),
    Corrects: previous && taskLink(previous.id),
    'Continues in': task.correction_task_id && taskLink(task.correction_task_id),
    'Waits for': task.waiting_for.length > 0 && task.waiting_for.map((id) => html`${taskLink(id)} `),
    'Looks again until': task.waiting_until,
    ...Object.fromEntries(Object.entries(fieldFacts(task)).map(([label, text]) => [capitalized(label), text])),
    'Checked in': task.verification?.folder,
    Commit: git && describeCommit(git),
  });
}

function capitalized(label: string): string {
  return label.charAt(0).toUpperCase() + label.slice(1);
}

function corrections(task: TaskDetail, chain: ChainLink[]): Html {
  const links = chain.map(
    ({ id, state }) => html`<li>${id === task.id ? html`<b>${id}</b>` : taskLink(id)} ${badge(state)}</li>`,
  );
  return html`<ol class="ids chain" aria-label="Chain of corrections">${links}</ol>`;
}

function escalations({ escalations }: TaskDetail): Html | false {
  const causes = escalations.map(
    ({ reason, detail }) => html`<h2>Escalated: ${badge(reason, 'bad')}</h2><p class="verbatim">${detail}</p>`,
  );
  const similar = oncePerChain(escalations.flatMap(({ similar_failures }) => similar_failures));
  return causes.length > 0 && html`<section class="card">${causes}${similarFailures(similar)}</section>`;
}

/** What the agent is told to fix, unless the latest checks say the same. An operator's reason is among it. */
function feedback(task: TaskDetail): Html | false {
  return (
    task.feedback.length > 0 &&
    !task.verification?.verdict &&
    html`<section class="card"><h2>What failed before</h2>${feedbackTable(task)}</section>`
  );
}

function evidence(task: TaskDetail, submitter: string | undefined): Html {
  const { verification, expectations, state } = task;
  if (verification) {
    const { attempt, checks, decided_by, reason } = verification;
    return html`<h2>Checks of attempt ${attempt}${submitter && `, by ${submitter}`}</h2>
      ${decided_by && html`<p>Decided by ${decided_by}: <q>${reason}</q></p>`}${checkTable(checks, 'Checks', task)}`;
  }
  const rows = expectations.map(({ name, expected, detail }) => [
    name,
    expected,
    detail && html`<code>${detail}</code>`,
  ]);
  const status = state === 'pending_review' ? 'The checks are running.' : 'Nothing has been checked yet.';
  return html`<h2>Criteria</h2><p class="muted">${rows.length > 0 ? status : task.redacted_at ? 'They have been redacted.' : 'It was imported without any.'}</p>
    ${rows.length > 0 && table('Criteria', ['Check', 'Expected', 'Detail'], rows)}`;
}

function rechecks(task: TaskDetail): Html | null {
  const { rechecks } = task;
  if (!rechecks) return null;
  const { status, count, checked_at, holds_until, checks } = rechecks;
  return html`<section class="card"><h2>Rechecks ${status && badge(status)}</h2>
    <p class="muted">It has to hold until ${holds_until}.
      ${checked_at ? html`Rechecks so far: ${count}, the last ${ago(checked_at)}.` : 'No sweep has checked it yet.'}</p>
    ${checks.length > 0 && checkTable(checks, 'Rechecks', task)}</section>`;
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
