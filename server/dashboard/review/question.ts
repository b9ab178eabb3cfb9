// The question that a task waits for, and the form that answers it.
import { html } from 'hono/html';
import type { TaskView } from '../../../core/contract/responses.ts';
import { LIMITS } from '../../../core/limits.ts';
import { describeTable } from '../../../core/task/changes.ts';
import { describeCommit, diffstat } from '../../../core/task/commit-text.ts';
import { openQuestions } from '../../../core/task/questions.ts';
import { listSome } from '../../../core/text.ts';
import type { Offer } from '../../../operations/choices/offers.ts';
import { commonFields } from '../decision-forms.ts';
import type { Html } from '../layout.ts';
import { hiddenFields, taskPath } from '../parts.ts';
import { describePlace, observation, questionOf } from './checks.ts';
import { spellOutLines } from './diff-lines.ts';
import type { Review, ShownCheck } from './review.ts';

/** A longer question is a text to read, and is not set as a headline. */
const HEADLINE_LENGTH = 200;
const PLACES_LISTED = 10;

export function questions({ task, asked }: Review): Html {
  const items = asked.map((check) => {
    const { name, places = [] } = check;
    const listed = places.slice(0, PLACES_LISTED).map((place) => html` · <code>${describePlace(place)}</code>`);
    return html`<div>${headline(task, check)}${observation(check)}
      <p class="muted source">Check: ${name}${listed}${places.length > listed.length && ` and ${places.length - listed.length} more`}</p></div>`;
  });
  return html`<section class="card question" aria-label="Question">${items}
    ${asked.length > 1 && html`<p class="muted">Approving says yes to all ${asked.length} questions.</p>`}</section>`;
}

/** For a card of Needs me: enough to know what is asked, and the way to what answers it. */
export function questionSummary(task: TaskView, result: Html | false): Html | false {
  const asked = openQuestions(task);
  const { git, checks = [] } = task.verification ?? {};
  const tables = checks.flatMap(({ changes }) => changes?.tables.map(describeTable) ?? []);
  return (
    asked.length > 0 &&
    html`<div class="question">${asked.map((check) => html`<div>${headline(task, check)}${observation(check)}</div>`)}
      ${result}
      <p class="to-review"><a class="primary" href="${taskPath(task.id)}">Open the review</a>
        ${git && html`<span class="muted"><code>${describeCommit(git)}</code>${git.diff && `: ${diffstat(git.diff)}`}</span>`}
        ${tables.length > 0 && html`<span class="muted">${listSome(tables)}</span>`}</p></div>`
  );
}

function headline(task: TaskView, check: ShownCheck): Html {
  const text = questionOf(task, check);
  return html`<p class="verbatim ${text.length > HEADLINE_LENGTH ? 'asked' : 'asked short'}">${spellOutLines(text)}</p>`;
}

/** The reason is a textarea, since Enter in a one-line field would press the first button. */
export function answerForm({ visit, task }: Review, offers: Offer[], withheld: string | undefined): Html {
  const form = `answer-${task.id}`;
  const after = task.escalations.find(({ reason }) => reason === 'needs_review')?.id;
  // A refusal leads back to the task as it is by then, whichever part of this attempt was being looked at.
  const common = commonFields({ ...visit, viewer: { ...visit.viewer, at: taskPath(task.id) } });
  const buttons = offers.map(
    ({ choice, effect }) =>
      html`<button class="${choice}" formaction="/decisions/${choice}" title="${effect}">${choice === 'approve' ? 'Yes, approve' : 'No, reject'}</button>`,
  );
  return html`<form class="answer" method="post" aria-label="Answer">
    ${withheld && html`<p class="muted">${withheld}</p>`}
    ${
      offers.length > 0 &&
      html`${common}${hiddenFields({ form, id: task.id, after, as_of: visit.asOf })}
      <textarea name="reason" rows="1" required maxlength="${LIMITS.reasonLength}" aria-label="Reason"
        placeholder="Why? After a no, the agent reads it.">${visit.draft?.get('form') === form && visit.draft.get('reason')}</textarea>
      ${buttons}`
    }</form>`;
}
