// What each check saw. A failure is shown once, with its own evidence, and the checks that passed share a line.

import { html } from 'hono/html';
import type { FailedTest, Place } from '../../../core/contract/evidence.ts';
import type { Check, Expectation, Feedback, TaskView } from '../../../core/contract/responses.ts';
import { placeText } from '../../../core/task/evidence-text.ts';
import { asks } from '../../../core/task/questions.ts';
import { count, listSome } from '../../../core/text.ts';
import { WAITS_FOR_OPERATOR } from '../../../criteria/define.ts';
import type { Html } from '../layout.ts';
import { itemsIn, pager, windowOf } from '../paging.ts';
import { badge } from '../parts.ts';
import { spellOut } from './diff-lines.ts';
import { type Review, reviewPath, type ShownCheck } from './review.ts';
import { changedRows, rowsOf } from './rows.ts';

const OUTPUT_AT_FIRST = 20_000;
const [TESTS_AT_FIRST, TESTS_PER_PAGE] = [20, 100];

export function statusBadge(check: Check): Html {
  return asks(check) ? badge('question', 'fair') : badge(check.status);
}

/** The criterion that was checked. After an amendment, the one with this name is another. */
function expectationOf(task: TaskView, { name }: Feedback): Expectation | undefined {
  const isCurrent = (task.verification?.criteria_revision ?? 1) === task.criteria_revision;
  return isCurrent ? task.expectations.find((expectation) => expectation.name === name) : undefined;
}

/** A check keeps only the start of a long prompt, and the criterion has all of it. */
export function questionOf(task: TaskView, check: Check): string {
  const { question = '', expected } = check;
  const prompt = expectationOf(task, check)?.expected.trim() ?? expected;
  const start = question.indexOf(prompt.slice(0, 500));
  const cut = question.lastIndexOf('…');
  if (start < 0 || cut < start || question.includes(prompt)) return question;
  return question.slice(0, start) + prompt + question.slice(cut + 1);
}

/** Checks without their evidence, as on a card of Needs me. */
export function checkList(checks: (Feedback | Check)[], task?: TaskView): Html {
  return html`${checks.map((check) => html`<div class="check">${heading(check)}${finding(check, task && expectationOf(task, check))}</div>`)}`;
}

export function checkCard(review: Review, check: ShownCheck): Html {
  const { task } = review;
  const answer = check.status === 'pass' ? 'yes' : 'no';
  return html`<section class="card check" aria-label="${check.name}">
    ${heading(check)}
    ${
      check.question
        ? html`<p class="verbatim">${questionOf(task, check)}</p>
          ${check.answered_by && html`<p><b>${check.answered_by} answered ${answer}.</b></p>`}${observation(check)}`
        : findingBesideEvidence(review, check)
    }
    ${evidenceOf(review, check)}</section>`;
}

export function passedChecks(review: Review, checks: ShownCheck[]): Html | false {
  const items = checks.map(
    (check) =>
      html`<div class="check">${heading(check)}${findingBesideEvidence(review, check)}${outputOf(review, check)}</div>`,
  );
  const names = listSome(
    checks.map(({ name }) => name),
    5,
  );
  return (
    checks.length > 0 &&
    html`<details class="passed"><summary>${badge(`${count(checks.length, 'check')} passed`, 'good')} ${names}</summary>${items}</details>`
  );
}

function heading(check: Feedback | Check): Html {
  const isCheck = 'status' in check;
  return html`<h3>${isCheck && statusBadge(check)} ${check.name}${isCheck && check.critical && html` <span class="muted">(critical)</span>`}</h3>`;
}

function finding(check: Feedback, expectation: Expectation | undefined): Html {
  return html`<dl class="finding">
    ${expectation?.detail && html`<dt>Checks</dt><dd><code class="verbatim">${expectation.detail}</code></dd>`}
    <dt>Expected</dt><dd class="verbatim">${check.expected}</dd>
    ${check.observed && html`<dt>Observed</dt><dd class="verbatim">${spellOut(check.observed)}</dd>`}</dl>`;
}

function findingBesideEvidence({ task, evidence }: Review, check: ShownCheck): Html {
  const isLatest = evidence.attempt === task.verification?.attempt;
  return finding({ ...check, observed: beyondEvidence(check) }, isLatest ? expectationOf(task, check) : undefined);
}

/** What a check that asks has seen. A prompt for a person has seen nothing. */
export function observation(check: ShownCheck): Html | false {
  const observed = beyondEvidence(check);
  return (
    observed !== '' &&
    observed !== WAITS_FOR_OPERATOR.observed &&
    html`<p class="verbatim muted">${spellOut(observed)}</p>`
  );
}

/** `observed` is written for an agent, and quotes the first tests, rows or output. The page has those in full. */
export function beyondEvidence(check: ShownCheck): string {
  if (!hasEvidence(check)) return check.observed;
  const { observed, output = '', tests = [] } = check;
  const isQuoted = (line: string): boolean =>
    (rowsOf(check).length > 0 && /^(- |\w+ or changed: )/.test(line)) ||
    (output !== '' && (line.split('…').every((piece) => output.includes(piece)) || line.startsWith('[… '))) ||
    tests.some(({ name }) => line.startsWith(name) || line.startsWith('  '));
  const [first = '', ...rest] = observed.split('\n');
  const [, account = first, quote] = /^(.*?): (.+)/.exec(first) ?? [];
  const lines = [
    quote && output.trimEnd().endsWith(quote) ? account : first,
    ...rest.filter((line) => !isQuoted(line)),
  ];
  return lines.map((line) => line.replace(/:$/, '')).join('\n');
}

export function evidenceOf(review: Review, check: ShownCheck): Html {
  return html`${failedTests(review, check)}${changedRows(review, check)}${outputOf(review, check)}`;
}

/** Open only if it is all that shows the cause. */
function outputOf(review: Review, check: ShownCheck): Html | false {
  const { output = '', status, tests = [] } = check;
  const number = review.evidence.checks.indexOf(check) + 1;
  const isWhole = output.length <= OUTPUT_AT_FIRST || review.query.check === number;
  const isOpen = (status !== 'pass' || review.query.check === number) && tests.length === 0;
  return (
    output.trim() !== '' &&
    html`<details ${isOpen && 'open'}><summary>${tests.length > 0 ? 'All output' : 'Output'}</summary>
      ${printed(isWhole ? output : `…${output.slice(-OUTPUT_AT_FIRST).toWellFormed()}`, 'from-end')}
      ${!isWhole && html`<p>That is its end. <a href="${reviewPath(review, { check: number })}">Show all ${count(output.length, 'character')}</a></p>`}</details>`
  );
}

export function printed(text: string, scroll = ''): Html {
  return html`<div class="printed ${scroll}" tabindex="0"><pre>${spellOut(text.replaceAll('\r\n', '\n').trimEnd())}</pre></div>`;
}

function failedTests(review: Review, check: ShownCheck): Html | false {
  const { tests = [], not_kept = 0 } = check;
  if (tests.length === 0) return false;
  const number = review.evidence.checks.indexOf(check) + 1;
  const window = review.query.check === number && windowOf(review.visit, tests.length, TESTS_PER_PAGE);
  const shown = window ? itemsIn(window, tests) : tests.slice(0, TESTS_AT_FIRST);
  return html`<ol class="tests" aria-label="Failed tests">${shown.map(failedTest)}</ol>
    ${window ? pager(review.visit, window) : tests.length > shown.length && html`<p><a href="${reviewPath(review, { check: number })}">Show all ${count(tests.length, 'failed test')}</a></p>`}
    ${not_kept > 0 && html`<p class="notice fair">${count(not_kept, 'more test')} failed, beyond what is kept.</p>`}`;
}

/** The output mostly repeats the message, so it is folded unless there is none. */
function failedTest({ name, message, place, output }: FailedTest): Html {
  return html`<li><p><b class="verbatim">${spellOut(name)}</b> ${place && html`<code class="muted">${describePlace(place)}</code>`}</p>
    ${message && html`<pre class="message">${spellOut(message.trim())}</pre>`}
    ${output.trim() && html`<details ${message === '' && 'open'}><summary>Its output</summary>${printed(output)}</details>`}</li>`;
}

export function describePlace(place: Place): string {
  return spellOut(placeText(place));
}

export function hasEvidence(check: ShownCheck): boolean {
  return Boolean(check.output?.trim() || check.tests?.length || rowsOf(check).length);
}

/** The text up to where it starts to list these checks, which the page shows by themselves. */
export function withoutFindings(text: string, checks: Feedback[]): string {
  const starts = checks.map(({ name }) => text.indexOf(`${name}: `)).filter((start) => start >= 0);
  return text.slice(0, Math.min(text.length, ...starts)).trim();
}
