// Choosing an attempt, and comparing it with an earlier one.
import { html } from 'hono/html';
import type { TaskEvidence } from '../../../core/contract/evidence.ts';
import { failureKey } from '../../../core/task/verdict.ts';
import { count, listSome } from '../../../core/text.ts';
import type { Html } from '../layout.ts';
import { table, taskLink } from '../parts.ts';
import { beyondEvidence, statusBadge } from './checks.ts';
import { spellOut } from './diff-lines.ts';
import { type Interdiff, interdiff } from './interdiff.ts';
import { patchParts } from './patch.ts';
import { type Review, type ReviewQuery, reviewPath, type ShownCheck } from './review.ts';
import { rowsOf } from './rows.ts';

export function attemptLinks(review: Review): Html | false {
  const { attempt, attempts, corrects } = review.evidence;
  const { since } = review.query;
  const link = (part: ReviewQuery, text: string, isCurrent: boolean): Html =>
    html`<a href="${reviewPath(review, part)}" aria-current="${isCurrent ? 'true' : 'false'}">${text}</a>`;
  const shown = attempts.map((each) =>
    link({ attempt: each }, `Attempt ${each}`, each === attempt && since === undefined),
  );
  if (attempt === null) {
    const before = [corrects && taskLink(corrects), ...shown].filter(Boolean);
    return (
      before.length > 0 &&
      html`<nav class="attempts" aria-label="Attempts"><span class="muted">Earlier evidence</span>${before}</nav>`
    );
  }
  const earlier = [...(corrects ? [0] : []), ...attempts.filter((each) => each < attempt)];
  const comparisons = earlier.map((each) =>
    link({ since: each }, each ? `attempt ${each}` : `${corrects}`, each === since),
  );
  return (
    attempts.length + earlier.length > 1 &&
    html`<nav class="attempts" aria-label="Attempts">${shown}
      ${earlier.length > 0 && html`<span class="muted">What changed since</span>${comparisons}`}</nav>`
  );
}

export function patchSince(earlier: TaskEvidence, later: TaskEvidence): Interdiff | null {
  return earlier.patch && later.patch && interdiff(earlier.patch, later.patch);
}

export function comparison(review: Review, earlier: TaskEvidence): Html {
  const { evidence } = review;
  const name = earlier.task_id === evidence.task_id ? `attempt ${earlier.attempt}` : earlier.task_id;
  const found = patchSince(earlier, evidence);
  const parts = found && patchParts(review, found.patch, `Patch since ${name}`);
  return html`<section class="card"><h2>Checks since ${name}</h2>${comparedChecks(earlier, evidence, name)}</section>
    ${
      found &&
      found.notCompared.length > 0 &&
      html`<p class="notice fair">These files may differ too, and cannot be compared line by line:
        <code>${spellOut(listSome(found.notCompared, 50))}</code>. Each attempt has its whole patch.</p>`
    }
    ${parts ? [parts.inQuestion, parts.rest] : (earlier.patch || evidence.patch) && html`<p class="notice fair">Only one of the two has a patch.</p>`}`;
}

function comparedChecks(earlier: TaskEvidence, later: TaskEvidence, earlierName: string): Html {
  const names = [...new Set([...later.checks, ...earlier.checks].map(({ name }) => name))];
  const rows = names.flatMap((name) => {
    const [before, after] = [earlier, later].map(({ checks }) => checks.find((check) => check.name === name));
    if (outcomeOf(before) === outcomeOf(after)) return [];
    return [[name, cellOf(before), [cellOf(after), before && after && comparedTests(before, after)]]];
  });
  const same = names.length - rows.length;
  return html`${rows.length > 0 && table('Checks that changed', ['Check', earlierName, `attempt ${later.attempt}`], rows)}
    ${same > 0 && html`<p class="muted">${count(same, 'check')} gave the same result.</p>`}`;
}

/** Without what differs between any two runs, such as durations and output. */
function outcomeOf(check: ShownCheck | undefined): string {
  if (!check) return '';
  const { status, question, tests = [] } = check;
  const observed = status !== 'pass' && failureKey([check]);
  return JSON.stringify([status, question, observed, tests.map(({ name }) => name), rowsOf(check)]);
}

function cellOf(check: ShownCheck | undefined): Html {
  if (!check) return html`<span class="muted">not a criterion</span>`;
  return html`${statusBadge(check)} <span class="verbatim">${spellOut(beyondEvidence(check))}</span>`;
}

function comparedTests(before: ShownCheck, after: ShownCheck): Html {
  const failing = ({ tests = [] }: ShownCheck): string[] => tests.map(({ name }) => name);
  const [then, now] = [failing(before), failing(after)];
  const groups = {
    'Newly failing': now.filter((name) => !then.includes(name)),
    'Still failing': now.filter((name) => then.includes(name)),
    'No longer failing': then.filter((name) => !now.includes(name)),
  };
  return html`${Object.entries(groups).map(
    ([label, names]) =>
      names.length > 0 && html`<p><b>${label}:</b> <span class="verbatim">${spellOut(listSome(names, 10))}</span></p>`,
  )}`;
}
