// A task's page is its review: the question first, then what answers it, and then the task's story.
import { html } from 'hono/html';
import type { TaskEvidence } from '../../../core/contract/evidence.ts';
import { parse } from '../../../core/contract/parse.ts';
import { feedback, type TaskDetail, type TaskEvent } from '../../../core/contract/responses.ts';
import { CountersignError, refuse } from '../../../core/errors.ts';
import { placeholderLines } from '../../../core/task/briefing.ts';
import { describeCommit } from '../../../core/task/commit-text.ts';
import { fieldFacts } from '../../../core/task/field-facts.ts';
import { asks, openQuestions } from '../../../core/task/questions.ts';
import { listSome } from '../../../core/text.ts';
import { showAgentNames, showSubmitters } from '../../../operations/audit/agents.ts';
import { showChoices } from '../../../operations/choices/offers.ts';
import { showNextQuestion } from '../../../operations/choices/questions.ts';
import { oncePerChain } from '../../../operations/search/similar-failures.ts';
import { showEvidence } from '../../../operations/tasks/evidence.ts';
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
  facts,
  labelLinks,
  routineLink,
  similarFailures,
  stateBadges,
  table,
  taskLink,
  taskPath,
  utc,
  verdictBadges,
} from '../parts.ts';
import { attemptLinks } from '../review/attempts.ts';
import { checkList, withoutFindings } from '../review/checks.ts';
import { attemptEvidence, partOfEvidence } from '../review/evidence.ts';
import { answerForm, isAnswer, questions } from '../review/question.ts';
import { type Review, type ReviewQuery, reviewQuery } from '../review/view.ts';

const EVENTS_PER_PAGE = 100;

export async function taskPage(visit: Visit, id: string): Promise<View> {
  const { call } = visit;
  const query = parse(reviewQuery, visit.query);
  const task = await showTask(call.services, id);
  const [{ offers, withheld }, evidence, submitters, agents, next] = await Promise.all([
    showChoices(call, task.id),
    readableEvidence(visit, task, query),
    showSubmitters(call.services, [task]),
    showAgentNames(call.services),
    nextQuestion(visit, task),
  ]);
  const review: Review = { visit, query, task, evidence };
  const isChecked = evidence.task_id === task.id && evidence.attempt !== null;
  const isLatest = !isChecked || evidence.attempt === task.attempts;
  // The answer is offered only beside the attempt that it is about.
  const asked = isLatest && openQuestions(task).length > 0 ? evidence.checks.filter(asks) : [];
  const submitter = submitters.get(task.id);
  const said = words(task, isLatest && submitter, evidence);
  const part = partOfEvidence(review, await earlierEvidence(review));
  const decisions = html`${isLatest && decisionForms(visit, asked.length > 0 ? offers.filter((offer) => !isAnswer(offer)) : offers, task)}
    ${[asked.length === 0 && withheld.approve, withheld.redact].map((cause) => cause && html`<p class="muted withheld">${cause}</p>`)}`;

  const body = html`<div class="review">
    <h1>${task.title}</h1>
    <p class="status">${stateBadges(task)} ${verdictBadges(task)}
      <span class="muted">${task.id}${task.attempts > 0 && ` · attempt ${task.attempts} of ${task.max_attempts}`}${submitter && `, by ${submitter}`}</span>
      ${next}</p>
    ${!isLatest && html`<p class="notice fair">This is attempt ${evidence.attempt}. ${task.verification || query.attempt ? taskLink(task.id, `Go to attempt ${task.attempts}`) : `Attempt ${task.attempts} is being checked`}.</p>`}
    ${asked.length > 0 && [questions(review, asked), answerForm(review, offers.filter(isAnswer), withheld.approve)]}
    ${isLatest && [decision(task), escalations(task, asked.length > 0)]}
    ${asked.length === 0 && decisions}
    ${rechecks(task)}
    ${isChecked && attemptLinks(review)}
    ${part ?? (isChecked ? attemptEvidence(review, asked, said) : [earlierFailures(task, evidence), said, criteria(task)])}
    ${asked.length > 0 && html`<section aria-label="Other decisions">${decisions}</section>`}
    ${!part && (await story(visit, task))}
    ${agentList(agents)}
  </div>`;
  return { title: task.id, body };
}

/** An agent may not read the evidence of another's task. It gets the latest checks without it, as from the API. */
async function readableEvidence({ call }: Visit, task: TaskDetail, { attempt }: ReviewQuery): Promise<TaskEvidence> {
  try {
    return await showEvidence(call, task.id, { attempt });
  } catch (error) {
    if (attempt || !(error instanceof CountersignError) || error.code !== 'forbidden') throw error;
    const { attempt: latest = null, checks = [] } = task.verification ?? {};
    return {
      task_id: task.id,
      corrects: null,
      attempt: latest,
      attempts: [],
      patch: null,
      checks,
      gaps: [error.message],
    };
  }
}

function earlierEvidence({ visit, query: { since }, evidence }: Review): Promise<TaskEvidence> | undefined {
  if (since === undefined) return undefined;
  if (since > 0) return showEvidence(visit.call, evidence.task_id, { attempt: since });
  return showEvidence(
    visit.call,
    evidence.corrects ?? refuse('not_found', `${evidence.task_id} corrects no task.`),
    {},
  );
}

async function nextQuestion({ call }: Visit, { escalations }: TaskDetail): Promise<Html | undefined> {
  const open = escalations.find(({ reason }) => reason === 'needs_review');
  const next = open && (await showNextQuestion(call, open.id));
  return next && html`<a href="${taskPath(next.task_id)}">Skip (${next.waiting} more) →</a>`;
}

function decision({ verification }: TaskDetail): Html | false {
  return (
    Boolean(verification?.decided_by) &&
    html`<p>Decided by ${verification?.decided_by}: <q class="verbatim">${verification?.reason}</q></p>`
  );
}

/** With a patch or rows below them, the words are kept low, and scroll. Otherwise they are all that there is to review. */
function words(task: TaskDetail, submitter: string | false | undefined, { patch }: TaskEvidence): Html {
  const quotation = (heading: string, text: string | null): Html | false =>
    Boolean(text) &&
    html`<section><h2>${heading}</h2><blockquote class="verbatim" tabindex="0">${text}</blockquote></section>`;
  const quotations = [
    quotation('What it was asked', task.description),
    quotation('Placeholders', placeholderLines(task).join('\n')),
    submitter !== false && quotation(`What ${submitter ?? 'the agent'} said`, task.last_result),
  ].filter(Boolean);
  return html`${quotations.length > 0 && html`<div class="card words ${patch && 'low'}">${quotations}</div>`}`;
}

async function story(visit: Visit, task: TaskDetail): Promise<Html> {
  const { services } = visit.call;
  const [{ items: events }, chain, hasHistory] = await Promise.all([
    showEvents(services, task.id),
    showChain(services, task),
    hasWorkflowHistory(services, task),
  ]);
  const window = windowOf(visit, events.length, EVENTS_PER_PAGE);
  return html`<section class="card"><h2>Task</h2>${taskFacts(task, chain)}${chain.length > 1 && corrections(task, chain)}
      ${hasHistory && html`<p><a href="${task.workflow_url}" rel="noreferrer">History in the Temporal Web UI</a></p>`}</section>
    <section class="card"><h2>Timeline</h2>${timeline(task, itemsIn(window, events))}${pager(visit, window)}</section>`;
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

function escalations(task: TaskDetail, isAsked: boolean): Html | false {
  const open = task.escalations.filter(({ reason }) => !isAsked || reason !== 'needs_review');
  const causes = open.map(
    ({ reason, detail }) =>
      html`<p>${badge(reason, 'bad')} <span class="verbatim">${withoutFindings(detail, [...(task.verification?.checks ?? []), ...task.feedback])}</span></p>`,
  );
  const similar = oncePerChain(open.flatMap(({ similar_failures }) => similar_failures));
  return (
    causes.length > 0 && html`<section class="card"><h2>Escalated</h2>${causes}${similarFailures(similar)}</section>`
  );
}

/** What the agent of a correction task is told to fix. An operator's reason is among it. */
function earlierFailures(task: TaskDetail, { task_id }: TaskEvidence): Html | false {
  return (
    task.feedback.length > 0 &&
    html`<section class="card"><h2>What failed before</h2>${checkList(task.feedback, task)}
      ${task_id !== task.id && html`<p>The evidence is in ${taskLink(task_id)}.</p>`}</section>`
  );
}

function criteria({ expectations, state, redacted_at }: TaskDetail): Html {
  const rows = expectations.map(({ name, expected, detail }) => [
    name,
    expected,
    detail && html`<code>${detail}</code>`,
  ]);
  const status = state === 'pending_review' ? 'The checks are running.' : 'Nothing has been checked yet.';
  return html`<section class="card"><h2>Criteria</h2>
    <p class="muted">${rows.length > 0 ? status : redacted_at ? 'They have been redacted.' : 'It was imported without any.'}</p>
    ${rows.length > 0 && table('Criteria', ['Check', 'Expected', 'Detail'], rows)}</section>`;
}

function rechecks(task: TaskDetail): Html | null {
  const { rechecks } = task;
  if (!rechecks) return null;
  const { status, count, checked_at, holds_until, checks } = rechecks;
  return html`<section class="card"><h2>Rechecks ${status && badge(status)}</h2>
    <p class="muted">It has to hold until ${holds_until}.
      ${checked_at ? html`Rechecks so far: ${count}, the last ${ago(checked_at)}.` : 'No sweep has checked it yet.'}</p>
    ${checkList(checks, task)}</section>`;
}

function timeline(task: TaskDetail, events: TaskEvent[]): Html {
  const items = events.map(
    (event) => html`<li><time class="muted" datetime="${event.at}">${event.at.slice(0, 19).replace('T', ' ')}Z</time>
      <span>${event.from_state !== event.to_state && badge(event.to_state)}</span><span>${summaryOf(task, event)}</span></li>`,
  );
  return html`<ol class="timeline">${items}</ol>`;
}

/** A verdict names what failed, and links to the attempt that has the rest. */
function summaryOf({ id }: TaskDetail, { type, summary, data }: TaskEvent): Html | string {
  const failed = (type === 'verdict' && feedback.array().safeParse(data.feedback).data) || [];
  if (failed.length === 0) return summary;
  return html`${withoutFindings(summary, failed)} ${listSome(failed.map(({ name }) => name))}, in
    <a href="${taskPath(id)}?attempt=${data.attempt}">attempt ${data.attempt}</a>`;
}
